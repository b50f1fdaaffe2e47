package schema

import (
	"math/bits"
	"strings"
)

// Kind is what an element is. Each kind is a bit, so a Kind can also be a set of kinds.
type Kind uint32

// The kinds of element.
const (
	KindSchema Kind = 1 << iota
	KindExtension
	KindEnum
	KindEnumValue
	KindDomain
	KindComposite
	KindRange
	KindFunction
	KindProcedure
	KindSequence
	KindTable
	KindColumn
	KindPrimaryKey
	KindUnique
	KindCheck
	KindExclusion
	KindIndex
	KindView
	KindMaterializedView
	KindForeignKey
	KindTrigger
	KindPolicy
	KindVerbatim

	// AnyKind is the set of all the kinds above it.
	AnyKind Kind = 1<<iota - 1
)

// The sets of kinds that PostgreSQL treats alike.
const (
	AnyKey        = KindPrimaryKey | KindUnique
	AnyConstraint = AnyKey | KindCheck | KindExclusion | KindForeignKey
	AnyIndexed    = AnyKey | KindExclusion | KindIndex
	AnyView       = KindView | KindMaterializedView
	AnyRelation   = KindTable | AnyView
	AnyType       = KindEnum | KindDomain | KindComposite | KindRange
	AnyRoutine    = KindFunction | KindProcedure
)

// kindNames is in the order of the constants.
var kindNames = [...]struct{ noun, keyword string }{
	{"schema", "SCHEMA"}, {"extension", "EXTENSION"}, {"enum", "TYPE"}, {"enum value", ""},
	{"domain", "DOMAIN"}, {"composite type", "TYPE"}, {"range type", "TYPE"},
	{"function", "FUNCTION"}, {"procedure", "PROCEDURE"}, {"sequence", "SEQUENCE"},
	{"table", "TABLE"}, {"column", "COLUMN"}, {"primary key", "CONSTRAINT"},
	{"unique constraint", "CONSTRAINT"}, {"check", "CONSTRAINT"}, {"exclusion constraint", "CONSTRAINT"},
	{"index", "INDEX"}, {"view", "VIEW"}, {"materialized view", "MATERIALIZED VIEW"},
	{"foreign key", "CONSTRAINT"}, {"trigger", "TRIGGER"}, {"policy", "POLICY"}, {"verbatim element", ""},
}

var setNames = map[Kind]string{AnyKind: "element", AnyConstraint: "constraint", AnyType: "type", AnyType &^ KindDomain: "type"}

// Is reports whether k is in the set.
func (k Kind) Is(set Kind) bool { return k&set != 0 }

// Keyword is the word for the kind in ALTER, DROP and COMMENT ON.
func (k Kind) Keyword() string { return kindNames[bits.TrailingZeros32(uint32(k))].keyword }

// String names a kind, or the kinds of a set, for people.
func (k Kind) String() string {
	if name, ok := setNames[k]; ok {
		return name
	}
	var nouns []string
	for i, name := range kindNames {
		if k.Is(1 << i) {
			nouns = append(nouns, name.noun)
		}
	}
	if last := len(nouns) - 1; last > 0 {
		return strings.Join(nouns[:last], ", ") + " or " + nouns[last]
	}
	return strings.Join(nouns, "")
}

// MarshalText writes the kind as String does.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }
