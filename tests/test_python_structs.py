"""Structs, dataclasses and argument packs in Python scope."""

import copy

import numpy as np
import pytest

import taichi_go as ti

pair = ti.types.vector(2, ti.f32)


@ti.dataclass
class Disc:
    centre: pair
    radius: "float"

    def diameter(self):
        return 2 * self.radius

    @ti.func
    def grow(self, amount):
        self.radius += amount


Body = ti.types.struct(disc=Disc, parent=ti.i32, keys=ti.u8)


def test_constructors_convert_and_default_to_zero():
    body = Body(Disc(1, radius=2), keys=257.5)
    assert body.to_dict() == {"disc": {"centre": [1, 1], "radius": 2.0}, "parent": 0, "keys": 1}
    assert body.disc.diameter() == 4 and isinstance(body, Body) and not isinstance(body, Disc)
    body.parent = 2.9
    assert body.parent == 2


@pytest.mark.parametrize("misuse", [lambda: Disc(1, 2, 3), lambda: Disc(1, centre=2), lambda: Disc(radios=1)])
def test_bad_constructor_calls(misuse):
    with pytest.raises(ti.TaichiSyntaxError):
        misuse()


def test_a_dataclass_refuses_defaults():
    with pytest.raises(ti.TaichiSyntaxError, match="Weight.grams"):

        @ti.dataclass
        class Weight:
            grams: int = 1


@pytest.mark.parametrize("layout", [ti.Layout.AOS, ti.Layout.SOA])
def test_elements_are_live_and_agree_with_kernels(runtime, layout):
    bodies = Body.field(shape=20, layout=layout)

    @ti.kernel
    def grow():
        for i in bodies:
            bodies[i].disc.grow(bodies[i].parent)

    bodies.parent.from_numpy(np.arange(20))
    bodies[3].disc.centre.y = 7
    bodies[4].disc = {"centre": [1, 2], "radius": 0.5}
    snapshot = copy.deepcopy(bodies[4])
    grow()
    assert (bodies[4].disc.diameter(), snapshot.disc.radius) == (9, 0.5)
    arrays = bodies.to_numpy()
    assert arrays["disc"]["centre"][3:5].tolist() == [[0, 7], [1, 2]] and arrays["disc"]["radius"][19] == 19


def test_a_bad_value_changes_no_member(fresh):
    discs = Disc.field(shape=2)
    with pytest.raises(TypeError):
        discs[0] = {"centre": [1, 2], "radius": "wide"}
    with pytest.raises(ValueError, match="shape"):
        discs.from_numpy({"centre": np.ones((2, 2)), "radius": np.ones(3)})
    with pytest.raises(ti.TaichiTypeError, match="radius"):
        discs[0] = ti.Struct(centre=[1, 2])
    assert not discs.centre.to_numpy().any()


def test_members_can_be_added_to_a_type(fresh):
    particle = ti.types.struct(mass=ti.f32)
    particle.members["cell"] = int
    particles = ti.field(particle, 2)
    particles[1] = particle(1.5, 2.5)
    assert particles[1].to_dict() == {"mass": 1.5, "cell": 2}


def test_an_argument_pack_holds_arrays_by_reference(fresh):
    options = ti.types.argpack(gain=ti.f32, data=ti.types.ndarray(ndim=1))

    @ti.kernel
    def amplify(given: options):
        for i in given.data:
            given.data[i] *= given.gain

    data = np.ones(3, np.float32)
    amplify(options(gain=3, data=data))
    assert data.tolist() == [3, 3, 3]
