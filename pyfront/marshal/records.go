package marshal

import (
	"cmp"
	"encoding"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Field is a field of a struct that crosses as a dict. Its key is the name in its `json` tag.
type Field struct {
	Key   string
	Type  reflect.Type
	index []int
}

var knownFields sync.Map // of []Field, by reflect.Type

// Fields lists the tagged fields of a struct, with those of the structs that it embeds.
func Fields(record reflect.Type) []Field {
	if known, found := knownFields.Load(record); found {
		return known.([]Field)
	}
	var fields []Field
	for _, field := range reflect.VisibleFields(record) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			fields = append(fields, Field{key, field.Type, field.Index})
		}
	}
	knownFields.Store(record, fields)
	return fields
}

// IsText reports whether values of a type cross as the text that they marshal to.
func IsText(t reflect.Type) bool { return t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) }

// appendValue writes a struct or a map as a dict, a slice or an array as a tuple, and a nil pointer as None.
func appendValue(out []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && v.IsNil():
		return Append(out, nil)
	case kind == reflect.Pointer:
		return appendValue(out, v.Elem())
	case kind == reflect.Interface || v.Type() == reflect.TypeFor[[]byte]():
		return Append(out, v.Interface())
	case v.Type().PkgPath() != "" && IsText(v.Type()):
		text, err := v.Interface().(encoding.TextMarshaler).MarshalText()
		if err != nil {
			panic(err)
		}
		return appendString(out, string(text))
	case kind == reflect.Bool:
		return Append(out, v.Bool())
	case v.CanInt():
		return appendInt(out, v.Int())
	case v.CanUint():
		return appendLong(out, new(big.Int).SetUint64(v.Uint()))
	case v.CanFloat():
		return Append(out, v.Float())
	case kind == reflect.String:
		return appendString(out, v.String())
	case kind == reflect.Slice || kind == reflect.Array:
		out = appendHead(out, '(', v.Len())
		for i := range v.Len() {
			out = appendValue(out, v.Index(i))
		}
		return out
	case kind == reflect.Map:
		// In a fixed order, so that equal records give equal messages.
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		out = append(out, '{')
		for _, key := range keys {
			out = appendValue(appendValue(out, key), v.MapIndex(key))
		}
		return append(out, endOfDict)
	case kind == reflect.Struct:
		out = append(out, '{')
		for _, field := range Fields(v.Type()) {
			out = appendValue(appendString(out, field.Key), v.FieldByIndex(field.index))
		}
		return append(out, endOfDict)
	}
	panic(fmt.Sprintf("marshal: cannot encode a %s", v.Type()))
}

// Assign stores a datum in what target points to, which is the inverse of Append. None and a missing key leave a
// zero, and a key that names no field is an error.
func Assign(target, datum any) error { return assign(reflect.ValueOf(target).Elem(), datum) }

func assign(v reflect.Value, datum any) error {
	switch {
	case datum == nil:
		v.SetZero()
		return nil
	case reflect.TypeOf(datum).AssignableTo(v.Type()):
		v.Set(reflect.ValueOf(datum))
		return nil
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return assign(v.Elem(), datum)
	}
	switch d := datum.(type) {
	case Tuple:
		return assignItems(v, d)
	case List:
		return assignItems(v, d)
	case Dict:
		return assignEntries(v, d)
	}
	if assignScalar(v, datum) {
		return nil
	}
	return fmt.Errorf("marshal: %v is no %s", datum, v.Type())
}

func assignScalar(v reflect.Value, datum any) bool {
	switch d := datum.(type) {
	case string:
		if text, isText := v.Addr().Interface().(encoding.TextUnmarshaler); isText {
			return text.UnmarshalText([]byte(d)) == nil
		}
		if v.Kind() == reflect.String {
			v.SetString(d)
			return true
		}
	case *big.Int:
		if v.CanUint() && d.IsUint64() && !v.OverflowUint(d.Uint64()) {
			v.SetUint(d.Uint64())
			return true
		}
	case int64:
		switch {
		case v.CanInt() && !v.OverflowInt(d):
			v.SetInt(d)
		case v.CanUint() && d >= 0 && !v.OverflowUint(uint64(d)) && !IsText(v.Type()):
			v.SetUint(uint64(d))
		case v.CanFloat():
			v.SetFloat(float64(d))
		default:
			return false
		}
		return true
	}
	return false
}

func assignItems(v reflect.Value, items []any) error {
	switch {
	case v.Kind() == reflect.Slice && len(items) == 0:
		v.SetZero()
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	case v.Kind() != reflect.Array || v.Len() != len(items):
		return fmt.Errorf("marshal: %d items are no %s", len(items), v.Type())
	}
	for i, item := range items {
		if err := assign(v.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

func assignEntries(v reflect.Value, entries Dict) error {
	if v.Kind() == reflect.Map {
		return assignMap(v, entries)
	}
	if v.Kind() != reflect.Struct {
		return fmt.Errorf("marshal: a dict is no %s", v.Type())
	}
	fields := Fields(v.Type())
	for _, entry := range entries {
		key, _ := entry.Key.(string)
		at := slices.IndexFunc(fields, func(field Field) bool { return field.Key == key })
		if at < 0 {
			return fmt.Errorf("marshal: %s has no field %v", v.Type(), entry.Key)
		}
		if err := assign(v.FieldByIndex(fields[at].index), entry.Value); err != nil {
			return fmt.Errorf("%w, in %q", err, key)
		}
	}
	return nil
}

func assignMap(v reflect.Value, entries Dict) error {
	v.SetZero()
	for _, entry := range entries {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if err := cmp.Or(assign(key, entry.Key), assign(value, entry.Value)); err != nil {
			return err
		}
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		v.SetMapIndex(key, value)
	}
	return nil
}
