// Package wire is the transformer's Host for a real Python, reached by messages. The other end is
// python/taichi_go/_frontend/session.py.
//
// Go always speaks first. A request is the marshalled tuple (method, arguments...), and its reply is (True, result),
// or (False, number) for an exception that Python keeps under that number. An argument or a result is a value
// (see Session.encode) or a record (see records.go).
package wire

import (
	"errors"
	"fmt"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/transform"
	"github.com/taichi-go/taichi_go/pyfront"
	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

// Exchange carries a request to Python and returns the reply, or nil if Python was interrupted.
type Exchange func(request []byte) []byte

// ErrInterrupted means that Python raised something, such as KeyboardInterrupt, that must end the compilation.
var ErrInterrupted = errors.New("the compilation was interrupted")

// exception is the number of an exception that Python raised.
type exception int64

func (e exception) Error() string { return fmt.Sprintf("Python exception %d", int64(e)) }

// Session is the conversation about one kernel.
type Session struct {
	exchange    Exchange
	transformer *transform.ASTTransformer
	objects     map[int]*transform.Object
	proxies     []proxy
}

// NewSession returns a session that has not yet spoken.
func NewSession(exchange Exchange) *Session {
	return &Session{exchange: exchange, objects: map[int]*transform.Object{}}
}

// ask sends a request and has read take the result apart.
func (s *Session) ask(read func(d *decoder, result any), request ...any) error {
	reply := s.exchange(marshal.Append(make([]byte, 0, 128), marshal.Tuple(request)))
	if reply == nil {
		return ErrInterrupted
	}
	datum, err := marshal.Decode(reply)
	if err != nil {
		return err
	}
	d := &decoder{Session: s}
	outcome := d.fields(datum, 2)
	if outcome[0] != true {
		d.fail(exception(expect[int64](d, outcome[1])))
	} else if read != nil {
		read(d, outcome[1])
	}
	return d.err
}

// Transform asks Python which kernel to build, builds it, and tells Python which trees it uses.
func (s *Session) Transform() (*ir.Kernel, error) {
	var function *transform.Object
	var bindings []transform.Value
	var options transform.Options
	err := s.ask(func(d *decoder, result any) {
		job := record[Job](d, result)
		function, bindings, options = d.object(job.Function), d.values(marshal.Tuple(job.Bindings)), job.Options
		d.require(options.DefaultInt.IsInt() && options.DefaultFloat.IsFloat())
	}, "kernel")
	if err != nil {
		return nil, err
	}
	s.transformer = transform.New(s, options)
	result, err := s.transformer.Transform(function, bindings)
	if err != nil {
		return nil, forPython(err)
	}
	trees := make(marshal.Tuple, len(result.Trees))
	for k, tree := range result.Trees {
		trees[k] = s.encode(tree)
	}
	return result.Kernel, s.ask(nil, "succeed", trees)
}

// Apply asks Python which call a proxy wants made, makes it, and tells Python the result.
func (s *Session) Apply() error {
	var callee transform.Value
	var args []transform.Value
	var keywords []transform.Keyword
	err := s.ask(func(d *decoder, result any) {
		call := record[Operands](d, result)
		callee, args = d.value(call.Callee), d.values(marshal.Tuple(call.Arguments))
		for _, keyword := range call.Keywords {
			keywords = append(keywords, transform.Keyword{Name: keyword.Name, Value: d.value(keyword.Value)})
		}
	}, "operands")
	if err != nil {
		return forPython(&diag.Error{Cause: err, Site: s.transformer.Site()})
	}
	result, err := s.transformer.Apply(callee, args, keywords)
	if err != nil {
		return forPython(err)
	}
	return s.ask(nil, "succeed", s.encode(result))
}

// forPython says of an error that this session caused what Python needs to know.
func forPython(err error) error {
	mistake, ok := errors.AsType[*diag.Error](err)
	if !ok || mistake.Cause == nil {
		return err
	}
	if raised, ok := errors.AsType[exception](err); ok {
		return &diag.Error{Class: diag.Compilation, Site: mistake.Site, Cause: raised, Raised: new(int(raised))}
	}
	if errors.Is(err, errStaleProxy) {
		return &diag.Error{
			Class: diag.Compilation, Site: mistake.Site,
			Message: "Python code kept a run-time value from a loop or a branch that has ended.",
			Notes:   []string{"Return the value instead, and assign it to a variable."},
		}
	}
	return mistake.Cause
}

// Source implements transform.Host.
func (s *Session) Source(function *transform.Object) (*transform.Source, error) {
	source := new(transform.Source)
	return source, s.ask(func(d *decoder, result any) {
		reply := record[Source](d, result)
		tree, err := pyfront.Decode(reply.Syntax)
		d.fail(err)
		source.Tree, source.File, source.Real = tree, reply.File, reply.Real
		for _, p := range reply.Parameters {
			source.Parameters = append(source.Parameters, transform.Parameter{
				Name: p.Name, Annotation: d.value(p.Annotation), HasDefault: p.HasDefault, Default: d.value(p.Default),
			})
		}
		source.Returns = d.value(reply.Returns)
	}, "source", function.Handle)
}

// Lookup implements transform.Host.
func (s *Session) Lookup(function *transform.Object, name string) (value transform.Value, found bool, err error) {
	err = s.ask(func(d *decoder, result any) {
		if values := d.values(result); len(values) > 0 {
			value, found = values[0], true
		}
	}, "lookup", function.Handle, name)
	return value, found, err
}

// GetAttr implements transform.Host.
func (s *Session) GetAttr(owner transform.Value, name string) (value transform.Value, err error) {
	err = s.ask(func(d *decoder, result any) { value = d.value(result) }, "getattr", s.encode(owner), name)
	return value, err
}

// Call implements transform.Host.
func (s *Session) Call(
	callee transform.Value, args []transform.Value, keywords []transform.Keyword,
) (value transform.Value, err error) {
	named := make(marshal.Tuple, len(keywords))
	for k, keyword := range keywords {
		named[k] = marshal.Tuple{keyword.Name, s.encode(keyword.Value)}
	}
	err = s.ask(func(d *decoder, result any) {
		parts := d.fields(result, 2)
		value = d.value(parts[0])
		for _, datum := range expect[marshal.Tuple](d, parts[1]) {
			change := d.fields(datum, 2)
			if position := d.int(change[0]); d.require(position >= 0 && position < len(args)) {
				d.update(args[position], d.value(change[1]))
			}
		}
	}, "call", s.encode(callee), s.encodeAll(args), named)
	return value, err
}

// Storage implements transform.Host.
func (s *Session) Storage(object *transform.Object) (*transform.Storage, error) {
	storage := new(transform.Storage)
	err := s.ask(func(d *decoder, result any) {
		reply := record[Storage](d, result)
		for _, leaf := range reply.Leaves {
			storage.Leaves = append(storage.Leaves, transform.Leaf{Tree: d.object(leaf.Tree), ID: leaf.ID, Offset: leaf.Offset})
		}
		storage.Name, storage.Shape = reply.Name, reply.Shape
		storage.Members, _ = d.value(reply.Members).(*transform.Struct)
		storage.Grad, _ = d.value(reply.Grad).(*transform.Object)
		storage.Dual, _ = d.value(reply.Dual).(*transform.Object)
	}, "storage", object.Handle)
	for _, leaf := range storage.Leaves {
		if err == nil && leaf.Tree.Detail == nil {
			err = s.layOut(leaf.Tree)
		}
	}
	return storage, err
}

// layOut asks for the layout of a tree. It is no part of the tree's description, which comes again with each leaf.
func (s *Session) layOut(tree *transform.Object) error {
	return s.ask(func(d *decoder, result any) {
		root := record[layout.Node](d, result)
		arranged, err := layout.Arrange(&root)
		if d.fail(err); d.err == nil {
			tree.Detail = arranged
		}
	}, "layout", tree.Handle)
}

// Warn implements transform.Host.
func (s *Session) Warn(category, text string, site *ir.Site) error {
	return s.ask(nil, "warn", category, text, site)
}
