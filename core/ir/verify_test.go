package ir

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// verify checks a body, given with semicolons between its lines.
func verify(t *testing.T, stage Stage, body string) error {
	k, err := Parse(fmt.Sprintf(`
		kernel k %s []
		scalar n i32
		scalar x f32
		array a f32 1 ()
		tree dense [kind=root children=([kind=dense axes=(0) sizes=(8) children=([kind=place dtype=f32])])]
		tree sparse [kind=root children=([kind=pointer axes=(0) sizes=(8) children=([kind=place dtype=f32])])]
		?text = [kind=print parts=([type=i32])]
		body {
			%s
		}`, stage, strings.ReplaceAll(body, ";", "\n")))
	require.NoError(t, err, body)
	return k.Verify()
}

func TestEachStageRefusesWhatBelongsToOthers(t *testing.T) {
	for _, c := range []struct {
		first, last Stage
		body        string
	}{
		{Source, Lanes, "declare #v [type=i32 len=1]; store #v $n"},
		{Source, Source, "%1: f32 = random"},
		{Source, Source, "%1: f32 = surrogate $x, $x"},
		{Source, Source, "%1 = for [cells=dense.1] {(%2: i32);}"},
		{Source, Source, "%1 = for [] 0, 2, 0, 3 {(%2: i32, %3: i32);}"},
		{Source, Loops, "%1 = for [cells=sparse.1] {(%2: i32);}"},
		{Source, Loops, "store @a $n, 0, $x"},
		{Source, Loops, "%1: f32 = atomic.add @a $n, 0, $x"},
		{Source, Loops, "declare #v [type=i32 len=2]; store #v 1, $n"},
		{Source, Loops, "activate sparse.1 $n"},
		{Source, Addresses, "%1: i32 = floordiv $n, 3"},
		{Loops, Loops, "scatter.add @a $n, 0, $x"},
		{Loops, Lanes, "task {; %1 = for [parallel] 0, 2, 0, 3 {(%2: i32, %3: i32);};}"},
		{Addresses, Lanes, "write [storage=a components=(a.0) scale=4] $n, $x"},
		{Lanes, Lanes, "%1 = for [lanes=8] 0, $n {(%2: i32);}"},
		{Lanes, Lanes, "%1: i32[kind=varying] = neg $n"},
		{Lanes, Lanes, "if true +divergent {;}"},
	} {
		for stage := Source; stage <= Lanes; stage++ {
			if err := verify(t, stage, c.body); c.first <= stage && stage <= c.last {
				assert.NoError(t, err, "%s in the stage %s", c.body, stage)
			} else {
				assert.ErrorContains(t, err, "does not belong in the stage "+stage.String(), c.body)
			}
		}
	}
}

func TestTheVerifierNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		stage           Stage
		complaint, body string
	}{
		{Source, "operand 0 is not in scope", "if true {; %1: i32 = neg $n; }; %2: i32 = neg %1"},
		{Source, "v is not in scope", "if true {; declare #v [type=i32 len=1]; }; store #v 1"},
		{Source, "code follows a jump", "return; %1: i32 = neg $n"},
		{Source, "no enclosing loop", "%1 = while {;}; break %1"},
		{Source, "no enclosing loop", "%1 = scope {; continue %1;}"},
		{Loops, "no enclosing loop", "%1 = while {; task {; break %1;};}"},
		{Source, "ill-typed", "%1: f32 = add $x, $n"},
		{Source, "ill-typed", "%1: i32 = sqrt $n"},
		{Source, "ill-typed", "%1: i32 = lt $n, $n"},
		{Source, "ill-typed", "if $n {;}"},
		{Source, "ill-typed", "store @a $n, $x"},
		{Source, "ill-typed", "store @a $n, 0, $n"},
		{Source, "ill-typed", "print ?text $x"},
		{Source, "ill-typed", "return $n"},
		{Addresses, "ill-typed", "write [storage=a components=(a.0) scale=4 checks=1] $n, $x"},
		{Addresses, "does not belong", "declare #v [type=i32 len=1 inmemory]; store #v 1"},
		{Lanes, "does not belong", "%1: i32[kind=varying] = neg $n; %2: i32 = neg %1"},
	} {
		assert.ErrorContains(t, verify(t, c.stage, c.body), c.complaint, c.body)
	}
}

func TestAMistakeInTheTextIsReportedAtItsLine(t *testing.T) {
	for text, complaint := range map[string]string{
		"%1: i32 = negate 1": `line 3: there is no operation "negate"`,
		"%1: i32 = neg %2":   "line 3: %2 is not defined",
		"\n%1: int = neg 1":  "line 4: there is no such type",
		"if true {":          "the text ends too soon",
	} {
		_, err := Parse("kernel k source []\nbody {\n" + text + "\n}")
		assert.ErrorContains(t, err, complaint)
	}
}
