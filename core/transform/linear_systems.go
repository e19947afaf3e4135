package transform

import (
	"math/bits"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

const (
	maxExpanded = 4  // up to this size Taichi has closed forms, whose rounding programs have come to expect
	maxSolved   = 12 // the code is straight-line, and grows with the cube of the size
)

func init() {
	// ti.solve has checked the shapes, and given both one float type.
	define("solve", "a, b", func(t *ASTTransformer, a []Value) Value {
		m, right := t.runTimeMatrix(t.nested(a[0])), t.runTimeMatrix(t.nested(a[1]))
		rows := t.rowsOf(m, t.solvableSize(m, "solve"), t.elementType(m))
		for k := range rows {
			rows[k] = append(rows[k], t.scalar(right.Elements[k]))
		}
		t.eliminate(rows)
		if t.options.Debug {
			for k := range rows {
				t.b.Assert(t.b.OpInt(ir.Ne, rows[k][k], 0), ir.Assertion, ir.Words("ti.solve was given a singular matrix"))
			}
		}
		return vector(mapped(t.substitute(rows), func(row []*ir.Instr) Value { return row[0] }))
	})
}

func (t *ASTTransformer) solvableSize(m *Matrix, method string) int {
	n := t.squareSize(m, method)
	if n > maxSolved {
		panic(t.mistake(diag.Compilation, "%s() is for matrices up to %dx%d, but this is %s.", method, maxSolved, maxSolved, Describe(m)))
	}
	return n
}

func (t *ASTTransformer) rowsOf(m *Matrix, n int, to types.Type) [][]*ir.Instr {
	entries := mapped(m.Elements, func(v Value) *ir.Instr { return t.b.Cast(t.scalar(v), to) })
	return slices.Collect(slices.Chunk(entries, n))
}

func (t *ASTTransformer) determinant(m *Matrix) Value {
	n, scalar := t.solvableSize(m, "determinant"), t.elementType(m)
	switch {
	case n <= maxExpanded:
		return (&minors{t, m, n, map[[2]uint]Value{}}).of(0, 0)
	case scalar.IsInt():
		return t.determinantWithoutDivision(t.rowsOf(m, n, scalar))
	}
	rows := t.rowsOf(m, n, scalar)
	product := t.b.Op(ir.Select, t.eliminate(rows), ir.Int(scalar, -1), ir.Int(scalar, 1))
	for k := range rows {
		product = t.b.Op(ir.Mul, product, rows[k][k])
	}
	return product
}

func (t *ASTTransformer) inverse(m *Matrix) Value {
	n := t.solvableSize(m, "inverse")
	if n <= maxExpanded {
		return t.inverseByCofactors(&minors{t, m, n, map[[2]uint]Value{}})
	}
	scalar := t.asFloat(ir.Int(t.elementType(m), 0)).Type
	rows := t.rowsOf(m, n, scalar)
	for k := range rows {
		unit := slices.Repeat([]*ir.Instr{ir.Int(scalar, 0)}, n)
		unit[k] = ir.Int(scalar, 1)
		rows[k] = append(rows[k], unit...)
	}
	t.eliminate(rows)
	solved := t.substitute(rows)
	return t.tabulate(m.Shape, func(i, j int) Value { return solved[i][j] })
}

// eliminate makes a square matrix upper triangular, by Gaussian elimination with partial pivoting, and takes any
// further columns along. It tells whether it has exchanged rows an odd number of times. Those exchanges are selects, so
// that every entry stays a value, and the loop around keeps its lanes.
func (t *ASTTransformer) eliminate(rows [][]*ir.Instr) (isOdd *ir.Instr) {
	b, isOdd := &t.b, ir.Bool(false)
	for k, top := range rows {
		for _, row := range rows[k+1:] {
			swap := b.Op(ir.Lt, b.Op(ir.Abs, top[k]), b.Op(ir.Abs, row[k]))
			for j := k; j < len(row); j++ {
				top[j], row[j] = b.Op(ir.Select, swap, row[j], top[j]), b.Op(ir.Select, swap, top[j], row[j])
			}
			isOdd = b.Op(ir.Xor, isOdd, swap)
		}
		// Below a pivot of zero there are only zeros, and the determinant must not become a NaN.
		pivot := b.Op(ir.Select, b.OpInt(ir.Eq, top[k], 0), ir.Int(top[k].Type, 1), top[k])
		for _, row := range rows[k+1:] {
			ratio := b.Op(ir.Div, row[k], pivot)
			for j := k + 1; j < len(row); j++ {
				row[j] = b.Op(ir.Sub, row[j], b.Op(ir.Mul, ratio, top[j]))
			}
		}
	}
	return isOdd
}

// substitute returns the solutions, as columns, of the triangular systems that eliminate has left.
func (t *ASTTransformer) substitute(rows [][]*ir.Instr) [][]*ir.Instr {
	b, n := &t.b, len(rows)
	solved := mapped(rows, func(row []*ir.Instr) []*ir.Instr { return row[n:] })
	for k, row := range slices.Backward(solved) {
		for column := range row {
			for j := k + 1; j < n; j++ {
				row[column] = b.Op(ir.Sub, row[column], b.Op(ir.Mul, rows[k][j], solved[j][column]))
			}
			row[column] = b.Op(ir.Div, row[column], rows[k][k])
		}
	}
	return solved
}

// determinantWithoutDivision is exact for integers whenever the result fits their type, even if a step wraps. It is
// Bird's algorithm (Information Processing Letters 111, 2011).
func (t *ASTTransformer) determinantWithoutDivision(a [][]*ir.Instr) *ir.Instr {
	b, n, x := &t.b, len(a), a
	for range n - 1 {
		next, diagonal := make([][]*ir.Instr, n), ir.Int(a[0][0].Type, 0)
		for i := n - 1; i >= 0; i-- {
			next[i] = make([]*ir.Instr, n)
			for j := i; j < n; j++ {
				next[i][j] = b.Op(ir.Mul, diagonal, a[i][j])
				for k := i + 1; k < n; k++ {
					next[i][j] = b.Op(ir.Add, next[i][j], b.Op(ir.Mul, x[i][k], a[k][j]))
				}
			}
			diagonal = b.Op(ir.Sub, diagonal, x[i][i])
		}
		x = next
	}
	if n%2 == 0 {
		return b.Op(ir.Neg, x[0][0])
	}
	return x[0][0]
}

// minors computes determinants by Laplace expansion, each once.
type minors struct {
	t     *ASTTransformer
	m     *Matrix
	n     int
	known map[[2]uint]Value
}

// of returns the determinant of what is left without the rows and the columns whose bits are set.
func (d *minors) of(rows, columns uint) Value {
	row := bits.TrailingZeros(^rows)
	if row == d.n {
		return ir.Int(d.t.elementType(d.m), 1)
	}
	if known := d.known[[2]uint{rows, columns}]; known != nil {
		return known
	}
	var sum Value
	sign := add
	for column := range d.n {
		if columns>>column&1 != 0 {
			continue
		}
		term := d.m.Elements[row*d.n+column]
		if bits.OnesCount(rows) < d.n-1 {
			term = d.t.binary(multiply, term, d.of(rows|1<<row, columns|1<<column))
		}
		if sum != nil {
			term = d.t.binary(sign, sum, term)
		}
		sum, sign = term, map[*operator]*operator{add: subtract, subtract: add}[sign]
	}
	d.known[[2]uint{rows, columns}] = sum
	return sum
}

func (t *ASTTransformer) inverseByCofactors(d *minors) Value {
	scale := t.reciprocal(d.of(0, 0))
	return t.tabulate(d.m.Shape, func(i, j int) Value {
		cofactor := t.scalar(d.of(1<<j, 1<<i))
		if (i+j)%2 == 1 {
			cofactor = t.b.Op(ir.Neg, cofactor)
		}
		return t.binary(multiply, scale, cofactor)
	})
}
