// Flies a glider with the kernels of life.py, which says how to build this.
package main

import (
	"fmt"
	"log"

	"example/life"
)

func main() {
	if err := fly(); err != nil {
		log.Fatal(err)
	}
}

func fly() error {
	state, err := life.NewState()
	if err != nil {
		return err
	}
	defer state.Close()
	if err := state.Place([]uint8{0, 1, 0, 0, 0, 1, 1, 1, 1}, 3, 3, 0, 0); err != nil {
		return err
	}
	var alive int32
	for range 16 {
		if alive, err = state.Step(); err != nil {
			return err
		}
	}
	shape := life.ShapeCells()
	for y := range shape[0] {
		for x := range shape[1] {
			fmt.Printf("%c", ".#"[state.FieldCells()[life.IndexCells(y, x)]])
		}
		fmt.Println()
	}
	fmt.Println(alive, "alive")
	return nil
}
