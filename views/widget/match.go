package widget

import (
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"
)

// fuzzyLimit is the most texts that can be matched letter by letter within a frame.
const fuzzyLimit = 5000

// HasAll reports whether a text holds each of some words.
func HasAll(text string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// Match returns the indexes of those lower-case texts that fit what was typed, best first.
func Match(typed string, texts []string) []int {
	typed = strings.ToLower(strings.TrimSpace(typed))
	words := strings.Fields(typed)
	var ranks [4][]int
	ranks[3] = make([]int, 0, len(texts))
	for i, text := range texts {
		if !HasAll(text, words) {
			continue
		}
		rank := 3
		switch rest, starts := strings.CutPrefix(text, typed); {
		case typed == "":
		case starts && (rest == "" || rest[0] == ' '):
			rank = 0
		case starts:
			rank = 1
		case strings.HasSuffix(text, typed):
			rank = 2
		}
		ranks[rank] = append(ranks[rank], i)
	}
	found := slices.Concat(ranks[:]...)
	if len(found) == 0 && len(texts) <= fuzzyLimit {
		for _, match := range fuzzy.Find(strings.Join(words, ""), texts) {
			found = append(found, match.Index)
		}
	}
	return found
}

// Lower returns texts as Match wants them.
func Lower(texts []string) []string {
	lower := make([]string, len(texts))
	for i, text := range texts {
		lower[i] = strings.ToLower(text)
	}
	return lower
}
