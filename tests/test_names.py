"""Every name that Python allows works as a parameter or a member."""

import copy
import pickle
import runpy

import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")

NAMES = """_type _members _methods _of _name _first _scalars _fill _derivatives _number _session _update __secret
    self cls function args kwargs callee keys items entries methods to_dict field fill shape dtype grad parent
    to_numpy from_numpy length append x n _ größe""".split()

ARITHMETIC = "add sub mul truediv floordiv mod pow lshift rshift and or xor".split()

PROGRAM = """
import taichi_go as ti

Point = ti.types.struct(NAME=ti.i32, other=ti.f32)
Pack = ti.types.argpack(NAME=ti.i32)
points = Point.field(shape=2)

def plain(point):
    return Point(NAME=point.NAME + 1).NAME

@ti.func
def inner(NAME):
    return NAME + 1

@ti.kernel
def advance(NAME: ti.i32, given: Point, pack: Pack) -> Point:
    points[1].NAME = inner(NAME=NAME) + plain(given) + pack.NAME
    return points[1]
"""


@pytest.mark.parametrize("name", NAMES)
def test_parameters_and_members(tmp_path, name):
    (tmp_path / "program.py").write_text(PROGRAM.replace("NAME", name), encoding="utf-8")
    program = runpy.run_path(str(tmp_path / "program.py"))
    point, points = program["Point"](**{name: 1}), program["points"]
    setattr(point, name, 10.5)
    point.other = 3
    assert isinstance(point, program["Point"]) and repr(point) == repr({name: 10, "other": 3.0})
    assert getattr(pickle.loads(pickle.dumps(point)), name) == 10

    result = program["advance"](given=point, pack=program["Pack"](100), **{name: 1000})
    assert getattr(result, name) == getattr(points[1], name) == 1112
    points[0] = point
    twin = copy.deepcopy(points)
    ti.StructField.fill(twin, 0)
    twin.copy_from(points)
    assert twin.field_dict[name].to_numpy().tolist() == [10, 1112]


def test_a_member_of_a_field_hides_a_method_in_kernels_too():
    cups = ti.Struct.field({"fill": ti.i32, "_name": ti.i32, "_members": ti.i32}, shape=1)

    @ti.kernel
    def pour():
        cups.fill[0], cups._name[0], cups._members[0] = 1, 2, 3

    pour()
    assert list(cups[0]) == [1, 2, 3]


_Counter__step = 100


def test_private_names_are_mangled_as_in_python():
    @ti.data_oriented
    class Counter:
        __start = 1000

        @ti.func
        def __twice(self, __k):
            return 2 * __k

        @ti.kernel
        def after(self, __n: ti.i32) -> ti.i32:
            __total = self.__twice(__n) + __step  # noqa: F821
            for __i in range(3):
                __total += __i
            return __total

        def nested(self):
            __closed = 5

            @ti.kernel
            def inner(__n: ti.i32) -> ti.i32:
                return __n + __closed + self.__start

            return inner(1)

    assert (Counter().after(2), Counter().nested()) == (107, 1006)


@pytest.mark.parametrize(
    "name",
    [*ARITHMETIC, *("r" + name for name in ARITHMETIC), *"eq ne lt le gt ge".split()],
)
def test_an_operator_can_be_called_by_its_method_name(tmp_path, name):
    (tmp_path / "program.py").write_text(
        "import taichi_go as ti\n@ti.kernel\ndef apply(x: int, y: int) -> ti.math.vec3:\n"
        f"    return ti.math.vec3(x.__{name}__(y), (7).__{name}__(y), ti.Vector([x, x]).__{name}__(y)[1])\n"
    )
    result = runpy.run_path(str(tmp_path / "program.py"))["apply"](7, 4)
    assert result.to_list() == pytest.approx([float(getattr(7, f"__{name}__")(4))] * 3)


def test_the_other_special_methods():
    cells = ti.ndarray(ti.i32, 2)

    @ti.kernel
    def apply(x: int, a: ti.types.ndarray()) -> ti.types.vector(5, int):
        v = ti.Vector([x, 2])
        v.__imul__(3)
        a.__setitem__(1, v.__matmul__(v))
        return [x.__neg__(), x.__abs__(), x.__invert__(), v.__len__(), v.__getitem__(0)]

    assert apply(-1, cells).to_list() == [1, 1, 0, 2, -3] and cells[1] == 45
