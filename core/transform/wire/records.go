package wire

import "github.com/taichi-go/taichi_go/core/transform"

// The records in Python's replies. A field of type any holds a value, as decoder.value reads it.

// Job answers "kernel": which one to transform.
type Job struct {
	Function any               `json:"function"`
	Bindings []any             `json:"bindings"`
	Options  transform.Options `json:"options"`
}

// Operands answers "operands": the call that a proxy wants made.
type Operands struct {
	Callee    any       `json:"callee"`
	Arguments []any     `json:"arguments"`
	Keywords  []Keyword `json:"keywords"`
}

// Keyword is a transform.Keyword.
type Keyword struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// Source answers "source", and is a transform.Source.
type Source struct {
	Syntax     []byte      `json:"syntax"` // for pyfront.Decode
	File       string      `json:"file"`
	Real       bool        `json:"real"`
	Parameters []Parameter `json:"parameters"`
	Returns    any         `json:"returns"`
}

// Parameter is a transform.Parameter.
type Parameter struct {
	Name       string `json:"name"`
	Annotation any    `json:"annotation"`
	HasDefault bool   `json:"has_default"`
	Default    any    `json:"default"`
}

// Storage answers "storage", and is a transform.Storage.
type Storage struct {
	Name    string `json:"name"`
	Leaves  []Leaf `json:"leaves"`
	Shape   []int  `json:"shape"`
	Members any    `json:"members"`
	Grad    any    `json:"grad"`
	Dual    any    `json:"dual"`
}

// Leaf is a transform.Leaf.
type Leaf struct {
	Tree   any   `json:"tree"`
	ID     int   `json:"id"`
	Offset []int `json:"offset"`
}
