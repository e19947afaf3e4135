"""Structs and dataclasses in kernels."""

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("runtime")


@ti.dataclass
class Body:
    position: ti.math.vec2
    mass: float

    @ti.func
    def move(self, by):
        self.position += by

    @property
    @ti.func
    def moment(self):
        return self.position * self.mass

    @staticmethod
    @ti.func
    def heavy(mass):
        return Body(mass=mass)


def test_assignment_copies_and_methods_work_on_the_original():
    bodies = Body.field(shape=21)

    @ti.kernel
    def run():
        for i in bodies:
            bodies[i] = {"mass": i, "position": [1, 2]}
            copy = bodies[i]
            copy.move(100)
            bodies[i].move(ti.Vector([i, copy.moment.x + copy.heavy(3).mass]))

    run()
    np.testing.assert_array_equal(bodies.position.to_numpy(), [[1 + i, 5 + 101 * i] for i in range(21)])


def test_constructors_agree_with_python_scope():
    Pair = ti.types.struct(first=Body, count=int)

    @ti.kernel
    def run(x: float) -> tuple[Pair, Pair]:
        return Pair(x), Pair(count=x, first=Body((x, 1), 2))

    assert [pair.to_dict() for pair in run(2.5)] == [Pair(2.5).to_dict(), Pair(Body((2.5, 1), 2), 2).to_dict()]


def test_the_parts_of_a_parameter_can_be_changed_in_the_callees_copy():
    @ti.real_func
    def doubled(body: Body) -> Body:
        body.mass *= 2
        return body

    @ti.kernel
    def run(body: Body, shift: ti.math.vec2) -> tuple[Body, float]:
        shift.y = 10
        body.move(shift)
        return doubled(body), body.mass

    given = Body((1, 1), 3)
    result, mass = run(given, ti.math.vec2(1, 2))
    assert (result.to_dict(), mass) == ({"position": [2, 11], "mass": 6}, 3)
    assert given.position.to_list() == [1, 1]


def test_a_choice_between_structs():
    @ti.kernel
    def heavier(a: Body, b: Body) -> Body:
        return a if a.mass > b.mass else b

    light, heavy = Body((1, 1), 1), Body((2, 2), 5)
    assert heavier(light, heavy).to_dict() == heavier(heavy, light).to_dict() == heavy.to_dict()


def test_struct_vector_member_indexed_by_variable(runtime):
    runtime(advanced_optimization=False)

    @ti.dataclass
    class Probe:
        samples: ti.types.vector(4, ti.f64)

        @ti.func
        def refill_and_pick(self):
            self.samples = [8.0, 6.0, 4.0, 2.0]
            at = 2
            return self.samples[at]

    probe = Probe.field(shape=())

    @ti.kernel
    def pick() -> ti.f64:
        return probe[None].refill_and_pick()

    assert pick() == 4.0


def test_method_of_struct_nested_two_levels_inside_a_field():
    @ti.dataclass
    class Cell:
        charge: ti.i32

        @ti.func
        def doubled(self):
            return self.charge * 2

    @ti.dataclass
    class Pack:
        cell: Cell

        @ti.func
        def rating(self):
            return self.cell.doubled() + 1

    @ti.dataclass
    class Vehicle:
        pack: Pack

    fleet = Vehicle.field(shape=4)
    ratings = ti.field(ti.i32, shape=4)
    for v in range(4):
        fleet[v] = Vehicle(pack=Pack(cell=Cell(charge=10 * v)))

    @ti.kernel
    def rate():
        for v in fleet:
            ratings[v] = fleet[v].pack.rating()

    rate()
    assert ratings.to_numpy().tolist() == [1, 21, 41, 61]


def test_a_dataclass_inherits_members_and_methods(fresh):
    @ti.dataclass
    class Hull:
        mass: ti.f32

        @ti.func
        def load(self):
            return self.mass

        @ti.func
        def weight(self):
            self.mass += 1
            return 10 * self.load()

    @ti.dataclass
    class Barge(Hull):
        cargo: ti.f32

        @ti.func
        def load(self):
            return super().load() + self.cargo

    @ti.dataclass
    class Tug(Barge, ti.types.struct(crew=ti.i32)):
        @ti.func
        def weight(self):
            return super().weight() + self.crew + 1000 * Hull.load(self)

    fleet = Tug.field(shape=2)

    @ti.kernel
    def launch() -> ti.f32:
        fleet[1] = Tug(crew=7, mass=2.0, cargo=3.0)
        return fleet[1].weight()

    assert (list(Barge.members), list(Hull.members)) == (["mass", "cargo"], ["mass"])
    assert launch() == 3067
    assert (fleet[1].mass, Barge(2, 3).cargo) == (3, 3)
