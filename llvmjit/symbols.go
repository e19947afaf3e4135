package llvmjit

import (
	"bytes"
	"debug/elf"
	"errors"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// Symbol is a stretch of machine code, and the place in the source that a profiler should charge with it.
type Symbol struct {
	Address uint64   `json:"address"`
	Bytes   uint64   `json:"bytes"`
	Site    *ir.Site `json:"site"`
}

// Symbols locates each module of the code that was built for a request. It runs the passes again.
func (code *Code) Symbols(request Request) ([]Symbol, error) {
	lowered, err := request.Lower()
	if err != nil {
		return nil, err
	}
	symbols := []Symbol{{Site: lowered.Site}}
	lowered.Body.Walk(func(in *ir.Instr) {
		if in.Op == ir.Task && in.TaskLoop() != nil {
			symbols = append(symbols, Symbol{Site: in.TaskLoop().Site})
		} else if in.Op == ir.Task {
			symbols = append(symbols, Symbol{Site: lowered.Site})
		}
	})
	code.compiler.mutex.Lock()
	defer code.compiler.mutex.Unlock()
	for i, key := range code.keys {
		offset, size, err := sectionOf(code.compiler.loaded[key].object, symbol(key))
		if err != nil {
			return nil, err
		}
		symbols[i].Address, symbols[i].Bytes = code.Entries[i]-offset, size
	}
	return symbols, nil
}

// sectionOf returns how far into its section of an object file a symbol lies, and the size of that section.
func sectionOf(object []byte, name string) (offset, size uint64, err error) {
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		return 0, 0, err
	}
	symbols, err := file.Symbols()
	at := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })
	if at < 0 {
		return 0, 0, errors.Join(err, errors.New("a module lacks its entry"))
	}
	return symbols[at].Value, file.Sections[symbols[at].Section].Size, nil
}
