"""What editors and type checkers see of the names that are values when a program runs, and types when it is read.

Nothing imports this file at run time. mypy and pyright allow different things, and only mypy takes `MYPY` for true.
"""

from collections.abc import Callable
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeAlias, TypeVar, overload

from typing_extensions import Self, dataclass_transform

from taichi_go._launch.instance import CompiledKernel

MYPY = False

_Parameters = ParamSpec("_Parameters")
_Rest = ParamSpec("_Rest")
_Result = TypeVar("_Result", covariant=True)

f16: TypeAlias = float
"""A float of 16 bits. In a kernel, calling it casts."""
f32: TypeAlias = float
"""A float of 32 bits. In a kernel, calling it casts."""
f64: TypeAlias = float
"""A float of 64 bits. In a kernel, calling it casts."""
i8: TypeAlias = int
"""A signed integer of 8 bits. In a kernel, calling it casts."""
i16: TypeAlias = int
"""A signed integer of 16 bits. In a kernel, calling it casts."""
i32: TypeAlias = int
"""A signed integer of 32 bits. In a kernel, calling it casts."""
i64: TypeAlias = int
"""A signed integer of 64 bits. In a kernel, calling it casts."""
u1: TypeAlias = int
"""A truth value. In a kernel, calling it casts."""
u8: TypeAlias = int
"""An unsigned integer of 8 bits. In a kernel, calling it casts."""
u16: TypeAlias = int
"""An unsigned integer of 16 bits. In a kernel, calling it casts."""
u32: TypeAlias = int
"""An unsigned integer of 32 bits. In a kernel, calling it casts."""
u64: TypeAlias = int
"""An unsigned integer of 64 bits. In a kernel, calling it casts."""
float16: TypeAlias = float
"""Another name for `f16`."""
float32: TypeAlias = float
"""Another name for `f32`."""
float64: TypeAlias = float
"""Another name for `f64`."""
int8: TypeAlias = int
"""Another name for `i8`."""
int16: TypeAlias = int
"""Another name for `i16`."""
int32: TypeAlias = int
"""Another name for `i32`."""
int64: TypeAlias = int
"""Another name for `i64`."""
uint1: TypeAlias = int
"""Another name for `u1`."""
uint8: TypeAlias = int
"""Another name for `u8`."""
uint16: TypeAlias = int
"""Another name for `u16`."""
uint32: TypeAlias = int
"""Another name for `u32`."""
uint64: TypeAlias = int
"""Another name for `u64`."""

class Launchable(Generic[_Parameters, _Result]):
    """A kernel or its gradient."""

    __name__: str
    def __call__(self, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result: ...
    def compile(self, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> CompiledKernel:
        """Return the compiled instance that a call with these arguments would run, without running it."""

class Kernel(Launchable[_Parameters, _Result]):
    """A function that is compiled when it is first called."""

    @property
    def grad(self) -> Launchable[_Parameters, None]:
        """The kernel that carries gradients from this one's outputs back to its inputs, given the same arguments."""
    @overload
    def __get__(self, owner: None, owner_class: type | None = None) -> Self: ...
    @overload
    def __get__(
        self: Kernel[Concatenate[Any, _Rest], _Result], owner: object, owner_class: type | None = None
    ) -> Kernel[_Rest, _Result]: ...

def kernel(fn: Callable[_Parameters, _Result]) -> Kernel[_Parameters, _Result]:
    """Mark a function as a kernel: it is compiled at its first call, and its top-level loops run in parallel.

    Every parameter but a method's `self` needs a type annotation, and so does the result if there is one.
    """

def _open(cls: type) -> Any: ...

# Lists, arrays and fields are all right for these, so each is `Any`, in the one form that both annotates and is called.
if MYPY:
    Template: Any
    NDArray: Any
    vec2: Any
    vec3: Any
    vec4: Any
    ivec2: Any
    ivec3: Any
    ivec4: Any
    uvec2: Any
    uvec3: Any
    uvec4: Any
    mat2: Any
    mat3: Any
    mat4: Any
    @dataclass_transform()
    def dataclass(cls: type) -> Any: ...

else:
    @_open
    class Template:
        """The annotation of a parameter whose argument is fixed at compile time, such as a field."""

    class NDArray(Protocol):
        """The annotation of an array parameter: `NDArray`, `NDArray[dtype]` or `NDArray[dtype, ndim]`."""

        def __class_getitem__(cls, key: Any) -> Any: ...
        @property
        def shape(self) -> Any:
            """The extent of each axis."""
        @property
        def ndim(self) -> Any:
            """The number of axes."""
        @property
        def size(self) -> Any:
            """The number of elements."""
        def __len__(self) -> int: ...
        def __iter__(self) -> Any: ...
        def __getitem__(self, index: Any, /) -> Any: ...
        def __setitem__(self, index: Any, value: Any, /) -> None: ...

    @_open
    class vec2:
        """The type of vectors of 2 default floats. Call it to make one."""

    @_open
    class vec3:
        """The type of vectors of 3 default floats. Call it to make one."""

    @_open
    class vec4:
        """The type of vectors of 4 default floats. Call it to make one."""

    @_open
    class ivec2:
        """The type of vectors of 2 default integers. Call it to make one."""

    @_open
    class ivec3:
        """The type of vectors of 3 default integers. Call it to make one."""

    @_open
    class ivec4:
        """The type of vectors of 4 default integers. Call it to make one."""

    @_open
    class uvec2:
        """The type of vectors of 2 unsigned integers. Call it to make one."""

    @_open
    class uvec3:
        """The type of vectors of 3 unsigned integers. Call it to make one."""

    @_open
    class uvec4:
        """The type of vectors of 4 unsigned integers. Call it to make one."""

    @_open
    class mat2:
        """The type of 2x2 matrices of default floats. Call it to make one."""

    @_open
    class mat3:
        """The type of 3x3 matrices of default floats. Call it to make one."""

    @_open
    class mat4:
        """The type of 4x4 matrices of default floats. Call it to make one."""

    def dataclass(cls: type) -> Any:
        """Turn a class into a struct type, with its annotations as members and its Taichi functions as methods."""
