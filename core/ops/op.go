// Package ops is the operator catalog.
//
// An operator states two things, in one file: its slots, and what it does to a transaction.
// The oplog line, the command-line arguments, the reference page and the TUI's form come from the slots.
// Validation, replay, SQL, hazards and the inverse come from what it does.
package ops

import (
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/schema"
)

// Op is one change to a schema.
type Op interface {
	About() About
	Slots(s *Slots)
	// Run may assume that the slots name existing elements of the right kinds. It fills in the names that PostgreSQL
	// would generate, so that the op's line records them. It keeps no pointer into the op, which replay fills again
	// for a later line.
	Run(tx *Tx) error
}

// About describes an operator.
type About struct {
	Kind     string   `json:"kind"`
	Category Category `json:"category"`
	Summary  string   `json:"summary"`
}

// Category groups operators by what they change.
type Category string

// The categories, in the order that references list them.
const (
	CategorySchema     Category = "Schema"
	CategoryTable      Category = "Table"
	CategoryColumn     Category = "Column"
	CategoryConstraint Category = "Constraint"
	CategoryIndex      Category = "Index"
	CategorySequence   Category = "Sequence"
	CategoryView       Category = "View"
	CategoryType       Category = "Type"
	CategoryPolicy     Category = "Policy"
	CategoryFunction   Category = "Function"
	CategoryTrigger    Category = "Trigger"
	CategoryAccess     Category = "Access"
	CategoryRaw        Category = "Raw"
	CategoryLog        Category = "Log"
)

// UnknownKind is the code for an operator that the catalog lacks.
const UnknownKind diag.Code = "op-kind-unknown"

// operator is an entry of the catalog.
type operator struct {
	blank     func() Op
	prototype Op
}

var operators, byKind = func() (list []operator, index map[string]operator) {
	index = make(map[string]operator, len(catalog))
	for i, blank := range catalog {
		list = append(list, operator{blank, blank()})
		index[list[i].prototype.About().Kind] = list[i]
	}
	return list, index
}()

func operatorOf(kind string) (operator, bool) {
	if found, ok := byKind[kind]; ok {
		return found, true
	}
	for name, found := range byKind {
		if strings.EqualFold(name, kind) {
			return found, true
		}
	}
	return operator{}, false
}

// Prototype returns a blank op of a kind, or nil if there is no such kind. It is shared, and must not be changed.
func Prototype(kind string) Op {
	found, _ := operatorOf(kind)
	return found.prototype
}

// All returns a blank op of every kind, in the catalog's order.
func All() []Op {
	all := make([]Op, len(catalog))
	for i, blank := range catalog {
		all[i] = blank()
	}
	return all
}

// New returns a blank op of a kind, named in any letter case.
func New(kind string) (Op, error) {
	if found, ok := operatorOf(kind); ok {
		return found.blank(), nil
	}
	return nil, diag.Refuse(UnknownKind, "there is no operator %q", kind).WithHint("retrofit op info")
}

// Birth holds the slots of every op that creates an element: its parent, id and name.
type Birth struct {
	In, ID schema.ID
	Name   string
}

// inSchema declares the slots of an element that lives directly in a schema.
func (b *Birth) inSchema(s *Slots) {
	s.Home(&b.In)
	s.Mint("id", &b.ID)
	s.Name("name", &b.Name, "its name")
}

// inside declares the slots of a part of a relation or type, and returns the name's.
func (b *Birth) inside(s *Slots, parents schema.Kind) *Slot {
	s.Element("in", &b.In, parents, "what it belongs to")
	s.Mint("id", &b.ID)
	return s.Name("name", &b.Name, "its name")
}

func (b *Birth) element(kind schema.Kind, def schema.Def) *schema.Element {
	return (&schema.Element{ID: b.ID, Kind: kind, Parent: b.In, Name: b.Name, Def: def}).Clone()
}

// Born returns the id of the element that the op makes.
func (b *Birth) Born() schema.ID { return b.ID }

// BirthName returns the name that the op gives it.
func (b *Birth) BirthName() string { return b.Name }
