// Package marshal reads and writes the part of CPython's marshal format, version 2, that holds plain data.
//
// CPython encodes and decodes this format in C, which makes it the cheapest way to pass messages between the
// two languages. A datum is nil, bool, int64, *big.Int, float64, string, []byte, Tuple, List or Dict. Structs cross
// as dicts: see Append and Assign.
package marshal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"reflect"
)

// Tuple is a Python tuple.
type Tuple []any

// List is a Python list.
type List []any

// Dict is a Python dict.
type Dict []Entry

// Entry is one key of a Dict, with its value.
type Entry struct{ Key, Value any }

// Version is the one to give to Python's marshal.dumps. Later ones refer back to objects.
const Version = 2

const endOfDict = '0'

// MaxDepth is how deeply tuples and lists may nest in a message.
const MaxDepth = 500

// A long integer is written in digits of this many bits, least significant first.
const (
	digitBits = 15
	digitMask = 1<<digitBits - 1
)

var errTruncated = errors.New("marshal: the message ends too early")

// Decode reads the one datum that data holds.
func Decode(data []byte) (any, error) {
	r := reader{rest: data}
	datum := r.datum(0)
	if r.err == nil && len(r.rest) > 0 {
		r.err = errors.New("marshal: bytes follow the message")
	}
	if r.err != nil {
		return nil, r.err
	}
	return datum, nil
}

// reader keeps its first error, after which it reads only zeros.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}

func (r *reader) fixed(n int) []byte {
	if n > len(r.rest) {
		r.fail(errTruncated)
		return make([]byte, n)
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) int32() int { return int(int32(binary.LittleEndian.Uint32(r.fixed(4)))) }

// count reads the number of things that follow, each of which takes at least one byte.
func (r *reader) count() int {
	n := r.int32()
	if n < 0 || n > len(r.rest) {
		r.fail(errTruncated)
		return 0
	}
	return n
}

func (r *reader) datum(depth int) any {
	switch code := r.fixed(1)[0]; code {
	case 'N':
		return nil
	case 'T':
		return true
	case 'F':
		return false
	case 'i':
		return int64(r.int32())
	case 'l':
		return r.long()
	case 'g':
		return math.Float64frombits(binary.LittleEndian.Uint64(r.fixed(8)))
	case 'u':
		return string(r.fixed(r.count()))
	case 's':
		return append([]byte{}, r.fixed(r.count())...)
	case '(':
		return Tuple(r.items(depth))
	case '[':
		return List(r.items(depth))
	case '{':
		return r.entries(depth)
	default:
		r.fail(fmt.Errorf("marshal: unknown type code %q", code))
		return nil
	}
}

func (r *reader) checkDepth(depth int) {
	if depth >= MaxDepth {
		r.fail(errors.New("marshal: the message nests too deeply"))
	}
}

func (r *reader) entries(depth int) Dict {
	r.checkDepth(depth)
	entries := Dict{}
	for r.err == nil && (len(r.rest) == 0 || r.rest[0] != endOfDict) {
		entries = append(entries, Entry{r.datum(depth + 1), r.datum(depth + 1)})
	}
	r.fixed(1)
	return entries
}

func (r *reader) items(depth int) []any {
	r.checkDepth(depth)
	n := r.count()
	items := make([]any, 0, min(n, 64))
	for len(items) < n && r.err == nil {
		items = append(items, r.datum(depth+1))
	}
	return items
}

func (r *reader) long() any {
	signed := r.int32()
	n := max(signed, -signed)
	if 2*n > len(r.rest) {
		r.fail(errTruncated)
		return nil
	}
	digits, value := r.fixed(2*n), new(big.Int)
	words := make([]big.Word, n*digitBits/bits.UintSize+2)
	for i := range n {
		digit := big.Word(binary.LittleEndian.Uint16(digits[2*i:]) & digitMask)
		word, bit := i*digitBits/bits.UintSize, i*digitBits%bits.UintSize
		words[word] |= digit << bit
		words[word+1] |= digit >> (bits.UintSize - bit)
	}
	value.SetBits(words)
	if signed < 0 {
		value.Neg(value)
	}
	if value.IsInt64() {
		return value.Int64()
	}
	return value
}

// Append appends the encoding of a datum to out, or of any Go value made of numbers, strings, slices, maps and
// tagged structs. Anything else is a programming error, and panics.
func Append(out []byte, datum any) []byte {
	switch d := datum.(type) {
	case nil:
		return append(out, 'N')
	case bool:
		if d {
			return append(out, 'T')
		}
		return append(out, 'F')
	case int:
		return appendInt(out, int64(d))
	case int64:
		return appendInt(out, d)
	case *big.Int:
		return appendLong(out, d)
	case float64:
		return binary.LittleEndian.AppendUint64(append(out, 'g'), math.Float64bits(d))
	case string:
		return appendString(out, d)
	case []byte:
		return append(appendHead(out, 's', len(d)), d...)
	case Tuple:
		return appendItems(out, '(', d)
	case List:
		return appendItems(out, '[', d)
	case Dict:
		out = append(out, '{')
		for _, entry := range d {
			out = Append(Append(out, entry.Key), entry.Value)
		}
		return append(out, endOfDict)
	}
	return appendValue(out, reflect.ValueOf(datum))
}

func appendInt(out []byte, n int64) []byte {
	if n != int64(int32(n)) {
		return appendLong(out, big.NewInt(n))
	}
	return appendHead(out, 'i', int(n))
}

func appendString(out []byte, text string) []byte {
	return append(appendHead(out, 'u', len(text)), text...)
}

func appendHead(out []byte, code byte, n int) []byte {
	return binary.LittleEndian.AppendUint32(append(out, code), uint32(n))
}

func appendItems(out []byte, code byte, items []any) []byte {
	out = appendHead(out, code, len(items))
	for _, item := range items {
		out = Append(out, item)
	}
	return out
}

func appendLong(out []byte, value *big.Int) []byte {
	words, n := value.Bits(), (value.BitLen()+digitBits-1)/digitBits
	out = appendHead(out, 'l', n*value.Sign())
	for i := range n {
		word, bit := i*digitBits/bits.UintSize, i*digitBits%bits.UintSize
		digit := words[word] >> bit
		if word+1 < len(words) {
			digit |= words[word+1] << (bits.UintSize - bit)
		}
		out = binary.LittleEndian.AppendUint16(out, uint16(digit&digitMask))
	}
	return out
}
