// Package wire is the transformer's Host for a real Python, reached by messages. The other end is
// python/taichi_go/_frontend/session.py.
//
// Go always speaks first. A request is the marshalled tuple (method, arguments...), and its reply is (True, result),
// or (False, number) for an exception that Python keeps under that number.
package wire

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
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

// Transform asks Python which kernel to build, builds it, and tells Python how that went.
func (s *Session) Transform() (*ir.Kernel, error) {
	var function *transform.Object
	var bindings []transform.Value
	var options transform.Options
	err := s.ask(func(d *decoder, result any) {
		job := d.fields(result, 3)
		function, bindings, options = d.object(job[0]), d.values(job[1]), d.options(job[2])
	}, "kernel")
	if err != nil {
		return nil, err
	}
	s.transformer = transform.New(s, options)
	result, err := s.transformer.Transform(function, bindings)
	if err != nil {
		return nil, s.report(err)
	}
	trees := make(marshal.Tuple, len(result.Trees))
	for k, tree := range result.Trees {
		trees[k] = s.encode(tree)
	}
	return result.Kernel, s.ask(nil, "succeed", trees)
}

// Apply asks Python which call a proxy wants made, makes it, and tells Python how that went.
func (s *Session) Apply() error {
	var callee transform.Value
	var args []transform.Value
	var keywords []transform.Keyword
	err := s.ask(func(d *decoder, result any) {
		call := d.fields(result, 4)
		callee, args = d.value(call[0]), d.values(call[1])
		names := d.strings(call[2])
		for k, value := range d.fields(call[3], len(names)) {
			keywords = append(keywords, transform.Keyword{Name: names[k], Value: d.value(value)})
		}
	}, "operands")
	if err != nil {
		return s.report(&diag.Error{Cause: err, Site: s.transformer.Site()})
	}
	result, err := s.transformer.Apply(callee, args, keywords)
	if err != nil {
		return s.report(err)
	}
	return s.ask(nil, "succeed", s.encode(result))
}

// report hands a user's mistake to Python, which raises it once Go has returned.
func (s *Session) report(err error) error {
	var mistake *diag.Error
	if !errors.As(err, &mistake) {
		return err
	}
	class, message, cause := mistake.Class, mistake.Message, any(nil)
	var raised exception
	switch {
	case errors.As(err, &raised):
		cause = int64(raised)
	case errors.Is(err, errStaleProxy):
		class, message = diag.Compilation, staleProxyAdvice
	case mistake.Cause != nil:
		return mistake.Cause
	}
	return errors.Join(err, s.ask(nil, "fail", string(class), message, encodeSite(mistake.Site), cause))
}

func encodeSite(site *ir.Site) string {
	text, _ := json.Marshal(site) // A Site holds only strings and ints.
	return string(text)
}

// Source implements transform.Host.
func (s *Session) Source(function *transform.Object) (*transform.Source, error) {
	source := new(transform.Source)
	return source, s.ask(func(d *decoder, result any) {
		parts := d.fields(result, 5)
		tree, err := pyfront.Decode(expect[[]byte](d, parts[0]))
		d.fail(err)
		source.Tree, source.File, source.Real = tree, expect[string](d, parts[1]), parts[2] == true
		for _, datum := range expect[marshal.Tuple](d, parts[3]) {
			p := d.fields(datum, 4)
			source.Parameters = append(source.Parameters, transform.Parameter{
				Name: expect[string](d, p[0]), Annotation: d.value(p[1]), HasDefault: p[2] == true, Default: d.value(p[3]),
			})
		}
		source.Returns = d.value(parts[4])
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
	return storage, s.ask(func(d *decoder, result any) {
		parts := d.fields(result, 5)
		storage.Leaves = each(d, parts[0], func(datum any) transform.Leaf {
			leaf := d.fields(datum, 3)
			return transform.Leaf{Tree: d.object(leaf[0]), ID: d.int(leaf[1]), Offset: d.ints(leaf[2])}
		})
		storage.Shape = d.ints(parts[1])
		storage.Members, _ = d.value(parts[2]).(*transform.Struct)
		storage.Grad, _ = d.value(parts[3]).(*transform.Object)
		storage.Dual, _ = d.value(parts[4]).(*transform.Object)
	}, "storage", object.Handle)
}

// Warn implements transform.Host.
func (s *Session) Warn(category, text string, site *ir.Site) error {
	return s.ask(nil, "warn", category, text, encodeSite(site))
}
