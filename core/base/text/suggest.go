package text

import "strings"

// Suggest returns the hint "did you mean X?" for the known name that is nearest to a mistyped one,
// or otherwise when none is near.
func Suggest(typed string, known []string, otherwise string) string {
	want := []rune(strings.ToLower(typed))
	nearest, least := "", min(len(want)/3+1, 3)+1
	for _, name := range known {
		have := []rune(strings.ToLower(name))
		if max(len(have)-len(want), len(want)-len(have)) >= least {
			continue
		}
		if d := distance(want, have); d < least && d < len(want) {
			nearest, least = name, d
		}
	}
	if nearest == "" {
		return otherwise
	}
	return "did you mean " + nearest + "?"
}

// distance counts the letters to add, remove or replace to turn a into b.
func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
