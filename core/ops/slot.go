package ops

import (
	"slices"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// Slot is one field of an op.
type Slot struct {
	Name, Help string
	Required   bool
	// Internal slots are filled in by retrofit, not by the op's author.
	Internal bool
	// Kinds are those of the elements that the slot may name.
	Kinds schema.Kind
	// Choices are the only words that the slot takes, if it is so limited.
	Choices []string

	value  value
	mints  bool
	isHome bool
	// within is the slot that names the table in which this one's names are looked up.
	within *schema.ID
	clause pgsql.Clause
	typed  *schema.Type
	params *[]schema.Param
}

// value is a pointer to an op's field, and all that depends on the field's type.
type value interface {
	// form names what the author types, such as "name" or "SQL".
	form() string
	isZero() bool
	clear()
	encode() oplog.Value
	decode(v oplog.Value) error
	// parse reads what an author typed. A list adds to what it holds.
	parse(text string, slot *Slot, scope Scope) error
	// show is the reverse of parse: one text for each time that the slot would be given.
	show(slot *Slot, scope Scope) []string
	walk(w *schema.Walker)
}

// Form names what an author types for the slot, such as "name", "SQL" or "columns".
func (s *Slot) Form() string { return s.value.form() }

// Within returns the table in which the slot's names are looked up, once an earlier slot has named it.
func (s *Slot) Within(c *schema.Catalog) schema.ID {
	if s.within == nil {
		return 0
	}
	if e := c.Last(*s.within); e != nil && e.Kind.Is(schema.KindColumn|schema.KindPolicy|schema.KindEnumValue) {
		return e.Parent
	}
	return *s.within
}

func (s *Slot) optional() *Slot { s.Required = false; return s }
func (s *Slot) required() *Slot { s.Required = true; return s }
func (s *Slot) internal() *Slot { s.Internal, s.Required = true, false; return s }

// Slots collects an op's slots, in the order that they are written and parsed.
type Slots struct{ list []Slot }

// SlotsOf returns an op's slots. They point into the op.
func SlotsOf(op Op) []Slot { return new(Slots).of(op) }

func (s *Slots) of(op Op) []Slot {
	clear(s.list)
	s.list = s.list[:0]
	op.Slots(s)
	return s.list
}

func (s *Slots) add(name string, v value, help string) *Slot {
	s.list = slices.Grow(s.list, 1)[:len(s.list)+1]
	slot := &s.list[len(s.list)-1]
	slot.Name, slot.Help, slot.value = name, help, v
	return slot
}

// Element declares a required reference to an element.
func (s *Slots) Element(name string, id *schema.ID, kinds schema.Kind, help string) *Slot {
	slot := s.add(name, (*idValue)(id), help)
	slot.Kinds, slot.Required = kinds, true
	return slot
}

// Elements declares a required list of references.
func (s *Slots) Elements(name string, ids *[]schema.ID, kinds schema.Kind, help string) *Slot {
	slot := s.add(name, (*idsValue)(ids), help)
	slot.Kinds, slot.Required = kinds, true
	return slot
}

// Columns declares a required list of one table's columns.
func (s *Slots) Columns(name string, ids *[]schema.ID, table *schema.ID, help string) *Slot {
	slot := s.Elements(name, ids, schema.KindColumn, help)
	slot.within = table
	return slot
}

// Member declares an optional reference to a child of the element in another slot.
func (s *Slots) Member(name string, id *schema.ID, kinds schema.Kind, parent *schema.ID, help string) *Slot {
	slot := s.Element(name, id, kinds, help).optional()
	slot.within = parent
	return slot
}

// Home declares the schema that an op works in, which an author may leave out.
func (s *Slots) Home(id *schema.ID) {
	s.Element("in", id, schema.KindSchema, "the schema (default: the current one)").optional().isHome = true
}

// Mint declares the id of an element that the op makes. It is generated when the op first runs.
func (s *Slots) Mint(name string, id *schema.ID) {
	s.add(name, (*idValue)(id), "the new element's id").internal().mints = true
}

// Name declares a required name.
func (s *Slots) Name(name string, text *string, help string) *Slot {
	return s.add(name, (*nameValue)(text), help).required()
}

// Names declares a list of names.
func (s *Slots) Names(name string, list *[]string, help string) *Slot {
	return s.add(name, (*namesValue)(list), help)
}

// Text declares free text.
func (s *Slots) Text(name string, text *string, help string) *Slot {
	return s.add(name, (*textValue)(text), help)
}

// Flag declares a slot that is true or false.
func (s *Slots) Flag(name string, flag *bool, help string) *Slot {
	slot := s.add(name, (*flagValue)(flag), help)
	slot.Choices = flagChoices
	return slot
}

// Choice declares one word among several; left out, it is "".
func (s *Slots) Choice(name string, word *string, choices []string, help string) *Slot {
	slot := s.add(name, (*choiceValue)(word), help)
	slot.Choices = choices
	return slot
}

// ChoiceList declares some words among several.
func (s *Slots) ChoiceList(name string, words *[]string, choices []string, help string) *Slot {
	slot := s.add(name, (*choicesValue)(words), help)
	slot.Choices = choices
	return slot
}

// Number declares a whole number that may be left out.
func (s *Slots) Number(name string, number *Number, help string) *Slot {
	return s.add(name, number, help)
}

// Options declares a list of name=value parameters.
func (s *Slots) Options(name string, options *schema.Options, help string) *Slot {
	return s.add(name, (*optionsValue)(options), help)
}

// Type declares a required data type.
func (s *Slots) Type(name string, t *schema.Type, help string) *Slot {
	return s.add(name, (*typeValue)(t), help).required()
}

// SQL declares a clause whose names are bound to elements. on, if not nil, is the slot that gives its table, or the
// column whose table and type it is bound against.
func (s *Slots) SQL(name string, sql *schema.SQL, clause pgsql.Clause, on *schema.ID, help string) *Slot {
	slot := s.add(name, (*sqlValue)(sql), help)
	slot.clause, slot.within = clause, on
	return slot
}

// Collation declares the name of a collation.
func (s *Slots) Collation(collation *string) {
	s.add("collation", (*collationValue)(collation), "its collation, if not the type's own")
}

// Storage declares how a relation or index is kept.
func (s *Slots) Storage(storage *schema.Storage, hasMethod bool) {
	if hasMethod {
		s.Name("method", &storage.Method, "its access method, if not the default").optional()
	}
	s.Options("options", &storage.Options, "its parameters, such as fillfactor=70")
	s.Name("tablespace", &storage.Tablespace, "its tablespace").optional()
}

// Deferral declares when a constraint is checked.
func (s *Slots) Deferral(d *schema.Deferral) {
	s.Flag("deferrable", &d.Deferrable, "a transaction may put the check off until it commits")
	s.Flag("initially_deferred", &d.InitiallyDeferred, "it is put off unless a transaction says otherwise")
}

// Validity declares which rows a constraint is checked for.
func (s *Slots) Validity(v *schema.Validity) {
	s.Flag("not_valid", &v.NotValid, "existing rows are not checked")
	s.Flag("not_enforced", &v.NotEnforced, "no rows are checked (PostgreSQL 18)")
}
