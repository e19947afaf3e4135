package export

// Kernel is what the front knows of a kernel beyond its IR.
type Kernel struct {
	Trees  []int `json:"trees"`  // for each of the kernel's, its number in the module
	Stream int   `json:"stream"` // the same for a kernel and its gradient, which draws the same random numbers
	// Shapes has an entry for each parameter: the extents of an example of an array, or nothing.
	Shapes     [][]int64 `json:"shapes"`
	Exceptions []Raised  `json:"exceptions"` // by the number that a raise reports
	// Sources has the lines of the user's files. A site in any other file is inside the front's own functions.
	Sources map[string][]string `json:"sources"`
}

// Raised is what a raise statement names.
type Raised struct {
	Class     string           `json:"name"`
	Arguments []RaisedArgument `json:"arguments"`
}

// RaisedArgument is some text, followed by so many parts of the report.
type RaisedArgument struct {
	Text  string `json:"text"`
	Parts int    `json:"parts"`
}

// Function is one function of the library, which runs kernels in order.
type Function struct {
	Name  string `json:"name"`
	Doc   string `json:"doc"`
	Steps []Step `json:"steps"`
	// Results groups the results of the last step. Without any they are dropped.
	Results []Result `json:"results"`
	// FixedShapes has, by name, the arrays whose extents are constants of a kernel.
	FixedShapes map[string][]int64 `json:"fixed_shapes"`
}

// Step is one launch.
type Step struct {
	Kernel int `json:"kernel"`
	// Arguments names, for each of the kernel's parameters, the function's argument: "dt", or for an entry of a
	// vector or a matrix "gravity[1]". Steps share the arguments that they name alike.
	Arguments []string `json:"arguments"`
}

// Result is a scalar, or the entries of a vector or a matrix.
type Result struct {
	Name    string `json:"name"`
	Entries int    `json:"entries"` // 0 for a scalar
}

// Field is a field that the caller may reach.
type Field struct {
	Name         string  `json:"name"`
	Tree         int     `json:"tree"`
	Node         int     `json:"node"`    // the ID of the place of its first entry
	Offsets      []int64 `json:"offsets"` // its least indices
	ElementShape []int   `json:"element_shape"`
	EntryBytes   int64   `json:"entry_bytes"` // from one entry of an element to the next
}

// Contents is what a tree holds at first. All that its pieces leave out is zero.
type Contents struct {
	Pieces []Piece `json:"pieces"`
}

// Piece is some bytes of a tree.
type Piece struct {
	Offset int64  `json:"offset"`
	Bytes  []byte `json:"bytes"`
}

// Order asks for a module's files.
type Order struct {
	Name     string     `json:"name"`
	Folder   []byte     `json:"folder"`   // an empty one to work in
	Contents []Contents `json:"contents"` // by tree
	Threads  int        `json:"threads"`  // the most to use; 0 for all
	Seed     uint64     `json:"seed"`
}

// Platform says what a library is for.
type Platform struct {
	Target          string   `json:"target"`           // an architecture, a system or both, as in a triple; the rest is the host's
	InstructionSets []string `json:"instruction_sets"` // empty for all of the architecture's
}

// Toolchain names the C compiler that is usual for a platform.
type Toolchain struct {
	Triple  string `json:"triple"` // as GCC's cross-compilers are named
	IsCross bool   `json:"is_cross"`
}

// Recipe is how a C compiler finishes the files of an Order, in its folder.
type Recipe struct {
	Sources      []string `json:"sources"`
	CompileFlags []string `json:"compile_flags"`
	Objects      []string `json:"objects"`
	LinkFlags    []string `json:"link_flags"` // for the shared library
	Shared       []string `json:"shared"`     // that library, and what else linking it makes
	Static       string   `json:"static"`
	Texts        []string `json:"texts"`  // the header and the Go package, which are finished
	Marker       string   `json:"marker"` // in the first line of each text
}
