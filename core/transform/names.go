package transform

import (
	"fmt"

	"github.com/go-python/gpython/ast"
)

// nameField remembers how the kernel first spells a field, so that messages can call it that.
func (t *ASTTransformer) nameField(node ast.Expr, v Value) {
	if object, isObject := v.(*Object); isObject && object.Kind == Field && t.fieldNames[object] == "" {
		t.fieldNames[object] = t.spelling(node)
	}
}

// spelling returns the text of a path such as self.levels[2].heat, and "" for any other expression.
func (t *ASTTransformer) spelling(node ast.Expr) string {
	switch n := node.(type) {
	case *ast.Name:
		return string(n.Id)
	case *ast.Attribute:
		if owner := t.spelling(n.Value); owner != "" {
			return owner + "." + string(n.Attr)
		}
	case *ast.Subscript:
		if owner := t.spelling(n.Value); owner != "" {
			return owner + "[" + t.keySpelling(n.Slice) + "]"
		}
	}
	return ""
}

// keySpelling prefers the value of a static index to its name, which an unrolled loop gives to many fields.
func (t *ASTTransformer) keySpelling(key ast.Slicer) string {
	if index, isIndex := key.(*ast.Index); isIndex {
		switch n := index.Value.(type) {
		case *ast.Num:
			return fmt.Sprint(constant(n.N))
		case *ast.Str:
			return fmt.Sprintf("%q", string(n.S))
		case *ast.Name:
			if local := t.frame.names[string(n.Id)]; local != nil {
				if number, isInt := hostInt(local.value); isInt {
					return fmt.Sprint(number)
				}
			}
			return string(n.Id)
		}
	}
	return "..."
}

// nameParts names the members and the derivatives of a field after it.
func (t *ASTTransformer) nameParts(name string, storage *Storage) {
	part := func(suffix string, v Value) {
		if object, isObject := v.(*Object); isObject && object != nil && t.fieldNames[object] == "" {
			t.fieldNames[object] = name + "." + suffix
		}
	}
	part("grad", storage.Grad)
	part("dual", storage.Dual)
	if storage.Members != nil {
		for k, member := range storage.Members.Members {
			part(storage.Members.Names[k], member)
		}
	}
}

// labelLoop says what the user calls the indices of the loop whose body has just begun.
func (t *ASTTransformer) labelLoop(target ast.Expr, indices Value) {
	if !t.options.Labelled() {
		return
	}
	label := new(text)
	t.unpack(target, indices, func(target ast.Expr, value Value) {
		if len(label.parts) > 0 {
			label.write(", ")
		}
		label.write(t.nameOf(target) + " = ")
		t.show(label, value, "")
	})
	t.b.Label(label.parts, label.values...)
}
