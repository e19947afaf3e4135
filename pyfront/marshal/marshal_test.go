package marshal

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// What CPython's marshal.dumps((None, True, -2, 2**31, -2**64, 0.5, "é", b"x", [()]), 2) gives.
const fromCPython = "28090000004e5469feffffff6c030000000000000002006cfbffffff0000000000000000100067000000000000e03f7502000000c3a97301000000785b010000002800000000"

func sample() Tuple {
	return Tuple{
		nil, true, int64(-2), int64(1 << 31), new(big.Int).Lsh(big.NewInt(-1), 64), 0.5, "é", []byte("x"), List{Tuple{}},
	}
}

func TestAgreesWithCPython(t *testing.T) {
	data, err := hex.DecodeString(fromCPython)
	require.NoError(t, err)
	datum, err := Decode(data)
	require.NoError(t, err)
	assert.Equal(t, sample(), datum)
	assert.Equal(t, data, Append(nil, sample()))
}

func TestIntegersSurviveAtEveryWidth(t *testing.T) {
	for shift := range 63 {
		for _, n := range []int64{1 << shift, 1<<shift - 1, -1 << shift, math.MinInt64, math.MaxInt64} {
			datum, err := Decode(Append(nil, n))
			require.NoError(t, err)
			assert.Equal(t, n, datum)
		}
	}
}

func TestBadMessagesAreRefused(t *testing.T) {
	whole := Append(nil, sample())
	for length := range whole {
		_, err := Decode(whole[:length])
		assert.Error(t, err, "cut at %d", length)
	}
	_, err := Decode(append(whole, 'N'))
	assert.ErrorContains(t, err, "follow")
	_, err = Decode(append(bytes.Repeat([]byte("(\x01\x00\x00\x00"), MaxDepth+1), 'N'))
	assert.ErrorContains(t, err, "deeply")
	_, err = Decode([]byte("[\xff\xff\xff\x7f"))
	assert.ErrorContains(t, err, "early")
}

func FuzzDecode(f *testing.F) {
	f.Add(Append(nil, sample()))
	f.Fuzz(func(t *testing.T, data []byte) {
		datum, err := Decode(data)
		if err != nil {
			return
		}
		canonical := Append(nil, datum)
		again, err := Decode(canonical)
		require.NoError(t, err)
		assert.Equal(t, canonical, Append(nil, again))
	})
}
