package types

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPromotion(t *testing.T) {
	for _, c := range [][3]Type{{I64, F16, F16}, {I32, U32, U32}, {I8, I8, I8}, {U8, I16, I16}, {U1, U8, U8}, {F32, F64, F64}} {
		assert.Equal(t, c[2], Promote(c[0], c[1]))
		assert.Equal(t, c[2], Promote(c[1], c[0]))
	}
}

func TestEveryHalfSurvivesARoundTrip(t *testing.T) {
	for bits := range 1 << 16 {
		if value := HalfValue(uint16(bits)); !math.IsNaN(value) {
			require.Equal(t, uint16(bits), HalfBits(value))
		}
	}
}

func TestHalvesRoundToNearestEven(t *testing.T) {
	assert.Equal(t, []float64{2048, 2052, 65504, math.Inf(1)},
		[]float64{F16.Round(2049), F16.Round(2051), F16.Round(65519), F16.Round(65520)})
}
