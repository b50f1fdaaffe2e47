package schema

import "slices"

// SQL is an expression, key list or query as its author wrote it, with its names bound to elements.
// Package pgsql makes and renders it; replay only carries it.
type SQL struct {
	Text string
	// Refs are in order of position.
	Refs []Ref
	// Outputs are the columns of a query, or the keys of a key list.
	Outputs []Output
	Canon   Canon
}

// IsZero reports whether there is no SQL.
func (s SQL) IsZero() bool { return s.Text == "" }

// Ref binds Text[At:At+Len] to an element. A Len of 0 marks a place where rendering may insert text.
type Ref struct {
	Form    RefForm
	At, Len int
	Target  ID
	// Text is what else the form needs, such as an alias or an output name.
	Text string
}

// RefForm says how a Ref is rendered. It is stored in the oplog as a bare word.
type RefForm string

// Output is one column of a query or one key of an index or partition key.
type Output struct {
	// Name is the column's name; for a key, the word it gives to a generated index name.
	Name string
	// Source is the column that the output is, when it is no more than a column.
	Source ID
	// Type is set where there is no Source and the type can be known offline.
	Type Type
}

// Canon identifies SQL's canonical form: all ways to write one expression have the same Canon.
type Canon struct {
	// Version is that of the rules that made it; 0 means that there is none.
	Version int
	// Digest hashes the form with each element replaced by its position in Uses.
	// Its OutlineBits hash the form's outline alone, and its UnsureBit is no part of either hash.
	Digest uint64
	Uses   []ID
}

// The parts of a Canon's Digest.
const (
	// OutlineBits cover the operators, functions and clauses, which an unknown type cannot affect.
	OutlineBits uint64 = 0xffff << 48
	// UnsureBit is set where the form rests on a type or a constant that cannot be known offline.
	UnsureBit uint64 = 1
)

// Similarity is what can be told offline of two pieces of SQL.
type Similarity uint8

// The answers of Compare.
const (
	Alike Similarity = iota
	Different
	CannotTell
)

// Compare tells whether PostgreSQL would store two pieces of SQL as the same. Both must use the same ElementIDs.
func (s SQL) Compare(other SQL) Similarity {
	a, b := s.Canon, other.Canon
	switch {
	case s.Same(other):
		return Alike
	case s.IsZero() || other.IsZero():
		return Different
	case a.Version == 0 || a.Version != b.Version:
		return CannotTell
	case (a.Digest|b.Digest)&UnsureBit == 0, (a.Digest^b.Digest)&OutlineBits != 0, (a.Digest^b.Digest)&^UnsureBit == 0:
		return Different
	}
	return CannotTell
}

// Same reports whether two pieces of SQL are known to mean the same. False proves nothing.
func (s SQL) Same(other SQL) bool {
	if s.Text == other.Text && slices.Equal(s.Refs, other.Refs) {
		return true
	}
	a, b := s.Canon, other.Canon
	return a.Version != 0 && a.Version == b.Version && (a.Digest^b.Digest)&^UnsureBit == 0 && slices.Equal(a.Uses, b.Uses)
}

// PlainColumns returns the columns of a key list, or nil if any key is an expression.
func (s SQL) PlainColumns() []ID {
	columns := make([]ID, len(s.Outputs))
	for i, key := range s.Outputs {
		if key.Source == 0 {
			return nil
		}
		columns[i] = key.Source
	}
	return columns
}

// Mentions reports whether the SQL refers to an element.
func (s SQL) Mentions(id ID) bool {
	return slices.ContainsFunc(s.Refs, func(r Ref) bool { return r.Target == id })
}
