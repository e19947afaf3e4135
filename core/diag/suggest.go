package diag

import (
	"fmt"
	"strings"
)

// DidYouMean returns a sentence, with a space before it, that offers the candidate nearest to a misspelt name.
// It is empty if none is near. Of equally near candidates the first wins.
func DidYouMean(name string, candidates []string) string {
	typed := []rune(strings.ToLower(name))
	best, limit := "", min((len(typed)+1)/3, 3)
	for _, candidate := range candidates {
		known := []rune(strings.ToLower(candidate))
		if candidate == name || max(len(known)-len(typed), len(typed)-len(known)) > limit {
			continue
		}
		if d := distance(typed, known); d <= limit {
			best, limit = candidate, d-1
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}

// distance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitution := previous[j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			row[j] = min(substitution, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
