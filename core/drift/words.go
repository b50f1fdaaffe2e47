package drift

import (
	"strings"
	"unicode"
)

// wordsOf splits a name at underscores, at capitals and around numbers.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) || unicode.IsDigit(r) != unicode.IsDigit(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// resemblance is how alike two names are, from 0 to 1: by their words, or by their pairs of letters.
func resemblance(a, b string) float64 {
	ours, theirs := wordsOf(a), wordsOf(b)
	return (overlap(ours, theirs) + 2*overlap(letterPairs(ours), letterPairs(theirs))) / 3
}

func letterPairs(words []string) []string {
	var pairs []string
	for _, word := range words {
		word = " " + word + " "
		for i := range len(word) - 1 {
			pairs = append(pairs, word[i:i+2])
		}
	}
	return pairs
}

// overlap is the share of two lists that they have in common.
func overlap(a, b []string) float64 {
	if len(a) == 0 || len(b) == 0 {
		return 0
	}
	return 2 * float64(countShared(a, b)) / float64(len(a)+len(b))
}

func countShared(a, b []string) (shared int) {
	left := make(map[string]int, len(a))
	for _, item := range a {
		left[item]++
	}
	for _, item := range b {
		if left[item] > 0 {
			left[item]--
			shared++
		}
	}
	return shared
}
