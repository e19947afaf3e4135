package transform

import (
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront"
)

// Host is the Python interpreter, as the transformer sees it. Any method may run the user's code, which may in
// turn call ASTTransformer.Apply. An error is an exception that Python raised.
type Host interface {
	// Source returns the syntax and the signature of a kernel or a Taichi function.
	Source(function *Object) (*Source, error)
	// Lookup finds a name in a function's closure, its globals or the builtins.
	Lookup(function *Object, name string) (value Value, found bool, err error)
	// GetAttr is Python's getattr.
	GetAttr(owner Value, name string) (Value, error)
	// Call calls a Python object or a Builtin. It updates any List or Dict argument that the call changed.
	Call(callee Value, args []Value, keywords []Keyword) (Value, error)
	// Storage tells where a field or an SNode lies.
	Storage(fieldOrNode *Object) (*Storage, error)
	// Warn issues a Python warning of the named category, or with no category logs a line.
	Warn(category, text string, site *ir.Site) error
}

// Keyword is an argument that is passed by name.
type Keyword struct {
	Name  string
	Value Value
}

// Object is a Python object. The host gives each object one *Object for the whole compilation.
type Object struct {
	Handle   int    // the host's own number for it
	TypeName string // of its class
	Kind     Kind
	// Detail is a bool, int64, *big.Int or float64 for a Number, a *Bound for a Method, a *layout.Tree for a
	// Tree, the identity of a HeldArray as an int64, and for an Annotation a *MatrixType, *StructType, *ArrayType, Template or Ref.
	Detail any
}

// Kind sorts Python objects by what a kernel can do with them.
type Kind string

// The kinds of object.
const (
	Opaque     Kind = "opaque"
	Module     Kind = "module"
	Number     Kind = "number" // a NumPy scalar, an IntEnum member or the like
	Sequence   Kind = "sequence"
	NamedTuple Kind = "named_tuple" // a Sequence that is never copied into variables, where it would lose its names
	Mapping    Kind = "mapping"
	NumPyArray Kind = "array"
	HeldArray  Kind = "ndarray" // a ti.ndarray, with the way to it: there is one Object for each way
	Annotation Kind = "annotation"
	Function   Kind = "function" // a ti.func, ti.pyfunc or ti.real_func
	Method     Kind = "method"   // a Function or a Builtin, with its first argument
	Field      Kind = "field"
	SNode      Kind = "snode"
	Tree       Kind = "tree"
)

// Builtin names a Python callable that both sides know: ti.sin, len, operator.add. The transformer gives meaning
// to those in its table of builtins, and has the host run the others.
type Builtin string

// Bound is a callable together with its first argument.
type Bound struct {
	Callee, Receiver Value
}

// Source is a kernel or a Taichi function.
type Source struct {
	Tree       *pyfront.Tree
	File       string
	Real       bool // a ti.real_func
	Parameters []Parameter
	Returns    Value // None, an annotation, or a tuple of them
}

// Parameter is one parameter of a Source.
type Parameter struct {
	Name       string
	Annotation Value // None if there is none
	Default    Value
	HasDefault bool
}

// MatrixType is ti.types.vector or ti.types.matrix.
type MatrixType struct {
	Shape   []int
	Element types.Type // Void if unspecified
}

// StructType is ti.types.struct, a ti.dataclass or ti.types.argpack.
type StructType struct {
	Names   []string
	Members []Value // annotations
	Methods Value   // a mapping, or None
}

// ArrayType is ti.types.ndarray. As an annotation it may leave things open; as a kernel's binding it leaves none.
type ArrayType struct {
	Element      types.Type // Void if open
	ElementShape []int
	Rank         int // negative if open
	NeedsGrad    bool
	Clamp        bool
	Interleaved  bool  // with the other members of its records
	Methods      Value // a mapping, or None: functions that take the array first, as a texture has
}

// Template is ti.template().
type Template struct{}

// Ref is ti.ref(Type).
type Ref struct{ Type Value }

// Storage says where a field lies: either Leaves, or for a struct field Members. For an SNode the first Leaf is the
// node itself, and the others are the place nodes among it and its children.
type Storage struct {
	Name       string  // that the user gave, if any
	Leaves     []Leaf  // row-major
	Shape      []int   // of an element; empty for a scalar
	Members    *Struct // of fields
	Grad, Dual *Object // nil if there is none
}

// Leaf is a node of a tree.
type Leaf struct {
	Tree   *Object
	ID     int
	Offset []int
}
