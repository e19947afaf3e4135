package marshal

import (
	"math"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type common struct {
	Name string `json:"name,omitempty"`
}

type record struct {
	common
	Address uint64      `json:"address"`
	Small   int8        `json:"small"`
	Scale   float64     `json:"scale"`
	Pair    [2]int      `json:"pair"`
	Raw     []byte      `json:"raw"`
	Sizes   map[int]int `json:"sizes"`
	Others  []*record   `json:"others"`
	Text    netip.Addr  `json:"text"`
	Datum   any         `json:"datum"`
	Private int         `json:"-"`
}

func TestARecordCrossesAsADictAndComesBack(t *testing.T) {
	sent := record{
		common{"a\x00b"}, math.MaxUint64, -3, 0.5, [2]int{1, math.MinInt64}, []byte{0, 255}, map[int]int{7: 1, 3: 2},
		[]*record{nil, {Raw: []byte{}}}, netip.IPv6Loopback(), Tuple{"x", nil}, 0,
	}
	datum, err := Decode(Append(nil, sent))
	require.NoError(t, err)
	assert.Equal(t, Entry{"name", "a\x00b"}, datum.(Dict)[0])
	assert.Equal(t, Entry{"sizes", Dict{{int64(3), int64(2)}, {int64(7), int64(1)}}}, datum.(Dict)[6])
	var received record
	require.NoError(t, Assign(&received, datum))
	assert.Equal(t, sent, received)
}

func TestWhatDoesNotSuitAFieldIsRefusedByName(t *testing.T) {
	for key, value := range map[string]any{
		"small": int64(128), "address": int64(-1), "name": 1.5, "pair": Tuple{int64(1)}, "others": Dict{}, "text": "?",
		"unknown": nil, "Private": int64(1),
	} {
		assert.ErrorContains(t, Assign(new(record), Dict{{key, value}}), key)
	}
}
