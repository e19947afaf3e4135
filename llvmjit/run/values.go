package run

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Half is the bits of an f16 in memory: see types.HalfBits.
type Half uint16

var scalarTypes = map[reflect.Type]types.Type{
	reflect.TypeFor[bool](): types.U1, reflect.TypeFor[Half](): types.F16,
	reflect.TypeFor[int8](): types.I8, reflect.TypeFor[uint8](): types.U8,
	reflect.TypeFor[int16](): types.I16, reflect.TypeFor[uint16](): types.U16,
	reflect.TypeFor[int32](): types.I32, reflect.TypeFor[uint32](): types.U32,
	reflect.TypeFor[int64](): types.I64, reflect.TypeFor[uint64](): types.U64,
	reflect.TypeFor[float32](): types.F32, reflect.TypeFor[float64](): types.F64,
}

func fromSlot(t types.Type, bits uint64) any {
	switch {
	case t.IsFloat():
		return math.Float64frombits(bits)
	case t.IsSigned():
		return int64(bits)
	}
	return bits
}

// Outcome is what a launch has to tell. A value in it is an int64, a uint64 or a float64, whatever its width.
type Outcome struct {
	Results  []any
	Prints   []Message
	Warnings []Message // from the passes, and from the guards that dropped an access
}

// Message is a print, a warning or a failure.
type Message struct {
	Kind   ir.MessageKind
	Site   *ir.Site
	Parts  []ir.Part
	Values []any // for the holes among Parts, as far as the runtime had room for them
}

// Error returns the text, with values as Go prints them.
func (m Message) Error() string {
	var text strings.Builder
	values := m.Values
	for _, part := range m.Parts {
		if text.WriteString(part.Text); part.Type != types.Void && len(values) > 0 {
			fmt.Fprint(&text, values[0])
			values = values[1:]
		}
	}
	return text.String()
}

// Text returns all that was printed.
func (o Outcome) Text() string {
	var text strings.Builder
	for _, message := range o.Prints {
		text.WriteString(message.Error())
	}
	return text.String()
}
