package ir

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/taichi-go/taichi_go/core/types"
)

// String prints the kernel for people and for tests.
func (k *Kernel) String() string {
	p := printer{values: map[*Instr]int{}, vars: map[*Var]int{}, slots: map[uint64]string{}}
	var params []string
	for _, param := range k.Params {
		if array := param.Array; array != nil {
			params = append(params, fmt.Sprintf("%s: %s[%d-D]", param.Name, param.Type, array.Rank))
			for axis := range array.Rank {
				p.slots[uint64(array.ExtentSlot(axis))] = fmt.Sprintf("%s.shape[%d]", param.Name, axis)
			}
			continue
		}
		params = append(params, fmt.Sprintf("%s: %s", param.Name, param.Type))
		p.slots[uint64(param.Slot)] = param.Name
	}
	p.printf("kernel %s(%s)", k.Name, strings.Join(params, ", "))
	p.block(k.Body, 0)
	for _, f := range k.Functions {
		p.printf("\nfunction %s", f.Name)
		p.block(f.Body, 0)
	}
	return p.text.String() + "\n"
}

type printer struct {
	text   strings.Builder
	values map[*Instr]int
	vars   map[*Var]int
	slots  map[uint64]string
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(&p.text, format, args...) }

func number[K comparable](numbers map[K]int, key K) int {
	if numbers[key] == 0 {
		numbers[key] = len(numbers) + 1
	}
	return numbers[key]
}

func (p *printer) value(in *Instr) string {
	switch {
	case in.Op == Slot && p.slots[in.Bits] != "":
		return p.slots[in.Bits]
	case in.Op == Slot:
		return fmt.Sprintf("slot%d", in.Bits)
	case in.Op != Const:
		return "%" + strconv.Itoa(number(p.values, in))
	case in.Type.IsSigned():
		return strconv.FormatInt(int64(in.Bits), 10)
	case in.Type.IsInt():
		return strconv.FormatUint(in.Bits, 10)
	}
	value, _ := in.FloatValue()
	return strconv.FormatFloat(value, 'g', -1, max(32, in.Type.Bits()))
}

func (p *printer) list(values []*Instr) string {
	names := make([]string, len(values))
	for k, in := range values {
		names[k] = p.value(in)
	}
	return strings.Join(names, ", ")
}

func (p *printer) block(b *Block, depth int) {
	if len(b.Params) > 0 {
		p.printf(" (%s)", p.list(b.Params))
	}
	p.printf(" {\n")
	for _, in := range b.Instrs {
		p.printf("%s", strings.Repeat("  ", depth+1))
		p.instr(in)
		for k, inner := range in.Blocks {
			if k > 0 && len(inner.Instrs) == 0 {
				break
			}
			if k > 0 {
				p.printf(" else")
			}
			p.block(inner, depth+1)
		}
		p.printf("\n")
	}
	p.printf("%s}", strings.Repeat("  ", depth))
}

func (p *printer) instr(in *Instr) {
	switch {
	case in.Type != types.Void:
		p.printf("%s: %s = ", p.value(in), in.Type)
	case in.Op.IsLoop() || in.Op == Scope || in.Op == Call:
		p.printf("%s = ", p.value(in))
	}
	if in.Loop != nil && in.Loop.Parallel {
		p.printf("parallel ")
	}
	p.printf("%s", in.Op)
	if in.Update != Invalid {
		p.printf(".%s", in.Update)
	}
	p.subject(in)
	if len(in.Args) > 0 {
		p.printf(" %s", p.list(in.Args))
	}
}

// subject prints what an instruction refers to besides its operands.
func (p *printer) subject(in *Instr) {
	switch {
	case in.Op == Declare:
		p.printf(" %s.%d: %s[%d]", in.Var.Name, number(p.vars, in.Var), in.Var.Type, in.Var.Len)
	case in.Var != nil:
		p.printf(" %s.%d", in.Var.Name, number(p.vars, in.Var))
	case in.Access != nil:
		a := in.Access
		p.printf(" %s.%d(*%d+%d, %d checks)", a.Storage.Name, a.Storage.Slot, a.Scale, a.Displacement, a.Checks)
	case in.Buffer != nil:
		p.printf(" @%s", in.Buffer.Name)
	case in.Node != nil:
		p.printf(" tree.%d/%d", in.Node.Storage.Slot, in.Node.Layout.ID)
	case in.Target != nil:
		p.printf(" %s", p.value(in.Target))
	case in.Callee != nil:
		p.printf(" %s", in.Callee.Name)
	case in.Op == Result:
		p.printf(" #%d", in.Bits)
	case in.Message != nil:
		var text strings.Builder
		for _, part := range in.Message.Parts {
			text.WriteString(part.Text)
			if part.Type != types.Void {
				text.WriteString("{}")
			}
		}
		p.printf(" %q", text.String())
	}
}
