package bindings

import (
	"errors"
	"sync"

	"github.com/taichi-go/taichi_go/bindings/hostcall"
	"github.com/taichi-go/taichi_go/bindings/schema"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

// BorrowBackend uses the LLVM in llvmlite, which only Python can reach. It takes the address of _native's function for
// that, and of the state to pass to it, which must last as long as the process.
func BorrowBackend(exchange, state uint64) (backend *Backend, err error) {
	defer guard(&err)
	engine := &llvmlite{exchange: uintptr(exchange), state: uintptr(state)}
	reply, err := engine.ask(schema.LlvmRequest{Kind: "describe"})
	if err != nil {
		return nil, err
	}
	return newBackend(&llvm.Library{Description: *reply.Description, Engine: engine})
}

// llvmlite is an llvm.Engine and its JIT. The other side is _launch/llvmlite.py.
type llvmlite struct {
	mutex           sync.Mutex // the state holds one reply, and llvmlite does one thing at a time anyway
	exchange, state uintptr
}

func (l *llvmlite) ask(request schema.LlvmRequest) (reply schema.LlvmReply, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	answer := hostcall.ExchangeOnNewThread(l.exchange, l.state, marshal.Append(nil, request), llvm.StackBytes)
	if answer == nil {
		return reply, errors.New("llvmlite gave no answer: the interpreter is ending, or no thread can be started")
	}
	datum, err := marshal.Decode(append([]byte(nil), answer...))
	if err == nil {
		err = marshal.Assign(&reply, datum)
	}
	if err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply, err
}

func (l *llvmlite) Compile(job llvm.Job, form llvm.Form) ([]byte, error) {
	reply, err := l.ask(schema.LlvmRequest{Kind: "compile", Job: job, Form: form})
	return reply.Output, err
}

func (l *llvmlite) NewJIT() (llvm.JIT, error) { return l, nil }

func (l *llvmlite) Link(object []byte, symbol string) (llvm.Linked, error) {
	reply, err := l.ask(schema.LlvmRequest{Kind: "link", Job: llvm.Job{Symbol: symbol}, Object: object, Builtins: llvm.Builtins()})
	return llvm.Linked{Address: reply.Address}, err
}

func (l *llvmlite) Unlink(code llvm.Linked) error {
	_, err := l.ask(schema.LlvmRequest{Kind: "unlink", Address: code.Address})
	return err
}
