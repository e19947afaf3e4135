package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/transform"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

type (
	tuple = marshal.Tuple
	list  = marshal.List
)

func success(result any) []byte { return marshal.Append(nil, tuple{true, result}) }

// answering returns a session whose Python gives one reply to everything.
func answering(reply []byte) *Session {
	s := NewSession(func([]byte) []byte { return reply })
	s.transformer = transform.New(s, transform.Options{})
	return s
}

func everyKindOfValue() tuple {
	vectorType := list{"object", 1, "VectorType", "annotation", tuple{"matrix", tuple{2}, "f32"}}
	return tuple{
		nil, 1.5, list{"dtype", "u8"}, list{"builtin", "len"}, list{"list", tuple{1}}, list{"dict", tuple{"a"}, tuple{2}},
		list{"slice", tuple{nil, 1, nil}}, list{"range", tuple{0, 4, 2}}, list{"grouped", list{"ndrange", tuple{0, 3}}},
		list{"matrix", tuple{1, 2}, tuple{3, 4}, nil}, list{"struct", tuple{"a"}, tuple{1}, nil, nil},
		list{"array_type", "f32", tuple{}, 1, false, true, false, nil}, list{"object", 0, "float32", "number", 0.5},
		list{"object", 2, "StructType", "annotation", tuple{"struct", tuple{"v"}, tuple{vectorType}, nil}}, vectorType,
	}
}

func TestValuesCrossBothWays(t *testing.T) {
	sent := everyKindOfValue()
	s := answering(success(sent))
	value, err := s.GetAttr(nil, "x")
	require.NoError(t, err)
	items := value.(*transform.List).Items
	assert.Equal(t, marshal.Append(nil, sent[:9]), marshal.Append(nil, s.encodeAll(items[:9])))
	assert.Equal(t, &transform.MatrixType{Shape: []int{2}, Element: types.F32}, items[14].(*transform.Object).Detail)
	assert.Same(t, items[14], items[13].(*transform.Object).Detail.(*transform.StructType).Members[0])
}

func TestACallMayChangeAList(t *testing.T) {
	argument := &transform.List{Items: []transform.Value{int64(1)}}
	s := answering(success(tuple{nil, tuple{tuple{0, list{"list", tuple{1, 2}}}}}))
	_, err := s.Call(transform.Builtin("f"), []transform.Value{argument}, nil)
	require.NoError(t, err)
	assert.Equal(t, []transform.Value{int64(1), int64(2)}, argument.Items)
}

func TestFailuresAreToldApart(t *testing.T) {
	for reply, wanted := range map[string]error{
		string(marshal.Append(nil, tuple{false, 3})):                exception(3),
		string(success(list{"proxy", 0})):                           errMalformed,
		string(success(list{"matrix", tuple{2, 2}, tuple{1}, nil})): errMalformed,
	} {
		_, err := answering([]byte(reply)).GetAttr(nil, "x")
		assert.ErrorIs(t, err, wanted)
	}
	_, err := answering(nil).Transform()
	assert.ErrorIs(t, err, ErrInterrupted)
}

func TestTheLayoutOfATreeIsAskedForOnce(t *testing.T) {
	place := &layout.Node{Kind: layout.Place, DType: "f32"}
	tree := list{"object", 0, "Tree", "tree", nil}
	leaves := success(Storage{Leaves: []Leaf{{Tree: tree, ID: 1}, {Tree: tree, ID: 2}}})
	replies := [][]byte{leaves, success(layout.Node{Kind: layout.Root, Children: []*layout.Node{place, place}}), leaves}
	s := NewSession(func([]byte) (reply []byte) {
		reply, replies = replies[0], replies[1:]
		return reply
	})
	for range 2 {
		storage, err := s.Storage(new(transform.Object))
		require.NoError(t, err)
		assert.IsType(t, new(layout.Tree), storage.Leaves[1].Tree.Detail)
	}
	assert.Empty(t, replies)
}

func FuzzReplies(f *testing.F) {
	f.Add(success(everyKindOfValue()))
	root := layout.Node{Kind: layout.Root, Children: []*layout.Node{{Kind: layout.Place, DType: "f32"}}}
	f.Add(success(root))
	f.Add(success(Storage{Leaves: []Leaf{{Tree: list{"object", 0, "Tree", "tree", nil}, ID: 1}}}))
	f.Add(success(Source{File: "file", Parameters: []Parameter{{Name: "x", HasDefault: true, Default: 1}}}))
	f.Fuzz(func(t *testing.T, reply []byte) {
		s, object := answering(reply), new(transform.Object)
		assert.NotPanics(t, func() {
			_, _ = s.Source(object)
			_, _ = s.Storage(object)
			_ = s.layOut(new(transform.Object))
			_, _, _ = s.Lookup(object, "x")
			_, _ = s.Call(object, []transform.Value{new(transform.List), new(transform.Dict)}, nil)
			if value, err := s.GetAttr(object, "x"); err == nil {
				marshal.Append(nil, s.encode(value))
			}
		})
	})
}
