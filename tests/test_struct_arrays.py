"""NumPy's record arrays, and ndarrays of structs."""

import pickle

import numpy as np
import pytest
from like_python import agrees_with_python

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("doubles")


@ti.dataclass
class Body:
    position: ti.types.vector(2, ti.f64)
    mass: ti.f64
    tag: ti.i32

    @ti.func
    def moment(self):
        return self.mass * self.position.x


def test_record_arrays_are_arrays_of_structs():
    @ti.kernel
    def pay(orders: ti.types.ndarray()):
        for i in orders:
            orders[i].total = orders[i].count * orders[i].price

    orders = np.zeros(500, np.dtype([("count", "i4"), ("price", "f8"), ("total", "f8")], align=True))
    orders["count"], orders["price"] = np.arange(500), 0.5
    pay(orders)
    assert orders["total"].tolist() == (np.arange(500) * 0.5).tolist()


def test_ndarray_holds_structs():
    Marker = ti.types.struct(position=ti.math.vec2, tag=ti.i32)

    @ti.kernel
    def place(markers: ti.types.ndarray()) -> ti.i32:
        tags = 0
        for m in markers:
            markers[m].position = [m, 2 * m]
            markers[m].tag += m
            tags += markers[m].tag
        return tags

    few, many = ti.ndarray(Marker, 3), ti.ndarray(Marker, 40)
    few[1] = Marker(position=[0, 0], tag=100)
    assert place(few) == 103
    assert place(many) == 780
    assert few[1].tag == 101
    assert many[39].position.to_list() == [39, 78]


@pytest.mark.parametrize("align", [False, True])
def test_records_may_nest_and_hold_vectors_and_text(align):
    def drift(ps: np.ndarray, dt: float):
        for i in range(len(ps)):
            if ps[i]["is_alive"]:
                ps[i]["state"]["position"] = ps[i]["state"]["position"] + dt * ps["velocity"][i]
        ps["age"][::3] = 7

    members = [
        ("name", "U3"),
        ("is_alive", "?"),
        ("state", [("position", "f8", 3)]),
        ("velocity", "f8", 3),
        ("age", "i2"),
    ]
    ps = np.zeros(100, np.dtype(members, align=align))
    ps["name"], ps["velocity"], ps["is_alive"][::2] = "abc", np.arange(300).reshape(100, 3), True
    agrees_with_python(drift, ps[::-1], 0.5)


def test_members_do_not_count_as_overlapping_arrays():
    @ti.kernel
    def swell(records: np.ndarray):
        for i in records:
            records[i].b = ti.sqrt(ti.sqrt(records[i].a) + 1) / 3

    explained = swell.compile(np.zeros(99, "f4, f4").view([("a", "f4"), ("b", "f4")])).explain()
    assert "lanes" in explained and "1 lane" not in explained


def test_records_that_a_kernel_cannot_use_are_refused():
    @ti.kernel
    def count(records: np.ndarray):
        for _ in records:
            records[0].total += 1

    with pytest.raises(ValueError, match="align=True"):
        count(np.zeros(4, [("flag", "u1"), ("total", "f8")]))
    with pytest.raises(ValueError, match="do not overlap"):
        count(np.zeros(4, {"names": ["total", "bits"], "formats": ["f4", "u4"], "offsets": [0, 0]}))
    with pytest.raises(ti.TaichiSyntaxError, match='Did you mean "totals"'):
        count(np.zeros(4, [("totals", "f4")]))


def test_changing_a_copy_of_a_record_gets_a_notice(capfd):
    @ti.kernel
    def lose(records: np.ndarray):
        for _, record in enumerate(records):
            record.total = 1

    lose(np.zeros(4, [("total", "f4")]))
    assert "copy of a record" in capfd.readouterr().err


def test_an_annotation_gives_records_their_methods_and_checks_their_members():
    @ti.kernel
    def moments(bodies: ti.types.ndarray(Body, 1)) -> float:
        total = 0.0
        for _, body in enumerate(bodies):
            total += body.moment()
        return total

    records = np.array([((2, 0), 3, 0), ((5, 0), 1, 0)], [("position", "f8", 2), ("mass", "f8"), ("tag", "i4")])
    bodies = ti.ndarray(Body, 2)
    bodies.from_numpy(records)
    assert [moments(each) for each in (records, bodies, records[:1], bodies)] == [11, 11, 6, 11]
    for wrong in (
        np.zeros(2),
        records[["mass", "tag"]],
        records.astype([("position", "f8", 2), ("mass", "f4"), ("tag", "i4")]),
    ):
        with pytest.raises(ti.TaichiRuntimeTypeError, match="Argument `bodies"):
            moments(wrong)


def test_an_ndarray_of_structs_in_python_scope():
    bodies = ti.ndarray(Body, (2, 3))
    bodies.fill(Body([1, 2], 3, 4))
    bodies[1, 2].position.y = 7
    with pytest.raises(ti.TaichiTypeError, match="members"):
        bodies[0, 0] = {"mass": 9}
    copied = ti.ndarray(Body, (2, 3))
    copied.copy_from(pickle.loads(pickle.dumps(bodies)))
    assert copied.shape == (2, 3) and copied.mass[0, 0] == 3
    assert copied.to_numpy()["position"][1].tolist() == [[1, 2], [1, 2], [1, 7]]


def test_a_tape_finds_the_gradient_of_each_member():
    bodies, loss = ti.ndarray(Body, 3, needs_grad=True), ti.field(ti.f64, (), needs_grad=True)

    @ti.kernel
    def weigh(bodies: ti.types.ndarray()):
        for i in bodies:
            loss[None] += bodies[i].moment()

    bodies.fill(Body([2, 0], 5, 1))
    with ti.ad.Tape(loss):
        weigh(bodies)
    assert bodies.grad[1].to_dict() == {"position": [5, 0], "mass": 2}
