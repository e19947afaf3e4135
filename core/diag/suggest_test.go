package diag

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDidYouMean(t *testing.T) {
	names := []string{"range", "radius", "radii", "x", "速度", "Mass"}
	for typed, wanted := range map[string]string{
		"raduis": ` Did you mean "radius"?`, "rnage": ` Did you mean "range"?`, "mass": ` Did you mean "Mass"?`,
		"速渡": ` Did you mean "速度"?`, "y": "", "velocity": "", "": "",
	} {
		assert.Equal(t, wanted, DidYouMean(typed, names), typed)
	}
}
