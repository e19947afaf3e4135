package codegen

import (
	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
)

// Constants returns a module whose entry takes nothing, and returns the address of some read-only bytes.
func Constants(data []byte, alignment int) Module {
	m := ll.NewModule()
	bytes := m.NewGlobalDef("constants", constant.NewCharArray(data))
	bytes.Immutable, bytes.Linkage, bytes.Align, bytes.Typ = true, enum.LinkagePrivate, ll.Align(alignment), pointer
	m.NewFunc(EntryName, pointer).NewBlock("").NewRet(bytes)
	return Module{Text: preamble + m.String()}
}
