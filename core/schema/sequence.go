package schema

import "math"

// Sequence is a sequence, with every setting explicit.
type Sequence struct {
	// Type is "smallint", "integer" or "bigint".
	Type                              string
	Start, Increment, Min, Max, Cache int64
	Cycle, Unlogged                   bool
	// OwnedBy is the column that the sequence is dropped with.
	OwnedBy ID
	// Identity marks the sequence of an identity column, which exists only as part of it.
	Identity bool
}

func (s *Sequence) clone() Def     { return copyOf(s) }
func (s *Sequence) walk(w *Walker) { w.VisitID(&s.OwnedBy) }

// IntegerLimit returns the greatest value of an integer type, and false for any other type.
func IntegerLimit(base string) (int64, bool) {
	switch base {
	case "smallint":
		return math.MaxInt16, true
	case "integer":
		return math.MaxInt32, true
	case "bigint":
		return math.MaxInt64, true
	}
	return 0, false
}

// DefaultSequence returns what PostgreSQL makes of a sequence of which only the type and step are given.
func DefaultSequence(base string, increment int64) Sequence {
	limit, _ := IntegerLimit(base)
	if increment < 0 {
		return Sequence{Type: base, Increment: increment, Min: -limit - 1, Max: -1, Start: -1, Cache: 1}
	}
	return Sequence{Type: base, Increment: increment, Min: 1, Max: limit, Start: 1, Cache: 1}
}

// NaturalStart is where the sequence starts unless told otherwise.
func (s *Sequence) NaturalStart() int64 {
	if s.Increment < 0 {
		return s.Max
	}
	return s.Min
}

// Within returns the sequence as one of another integer type, with the settings that do not fit cut to its limits.
func (s *Sequence) Within(base string) *Sequence {
	limit, isInteger := IntegerLimit(base)
	if !isInteger || base == s.Type {
		return s
	}
	cut := *s
	cut.Type = base
	for _, value := range []*int64{&cut.Min, &cut.Max, &cut.Start} {
		*value = max(-limit-1, min(*value, limit))
	}
	return &cut
}
