package ops

import (
	"cmp"
	"strings"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/schema"
)

// NameInBody is the code of the warning that a function's body mentions a name that has changed.
const NameInBody diag.Code = "name-in-function-body"

// Rename gives an element a new name. Its rows, and all that refers to it, follow.
// It is the family RenameTable, RenameColumn and so on.
type Rename struct {
	of   *subject
	On   schema.ID
	Name string
}

// Renaming returns the op that renames an element, or nil for an extension or a verbatim element.
func Renaming(e *schema.Element, name string) *Rename {
	op := memberFor[*Rename](e.Kind)
	if op != nil {
		op.On, op.Name = e.ID, name
	}
	return op
}

func rename(of *subject) func() Op { return func() Op { return &Rename{of: of} } }

func (o *Rename) subject() *subject { return o.of }

func (o *Rename) About() About {
	return About{"Rename" + o.of.title, o.of.category, "Gives the " + o.of.kinds.String() + " a new name. All that refers to it follows."}
}

func (o *Rename) Slots(s *Slots) {
	s.Element("on", &o.On, o.of.kinds, "what to rename")
	s.Name("name", &o.Name, "its new name")
}

func (o *Rename) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if e.Name == o.Name {
		return violation(RuleUniqueName, e.ID, "%s has that name already", tx.Describe(e))
	}
	// A partition's index has a name of its own; its columns and checks go by their parent's.
	family := []*schema.Element{e}
	if e.Kind.Is(schema.KindColumn | schema.KindCheck) {
		if err := cmp.Or(tx.notInherited(e), tx.notNamedByTypedTable(e)); err != nil {
			return err
		}
		family = tx.WithCopies(e)
	}
	tx.write(func(w *Script) {
		o.writeStep(w, e)
		tx.inverse(Renaming(e, e.Name))
	})
	for _, member := range family {
		renamed := member.Clone()
		renamed.Name = o.Name
		if err := tx.checkName(renamed); err != nil {
			return err
		}
		tx.put(renamed)
	}
	switch {
	case e.Kind == schema.KindDomain:
		tx.keepNotNullName(e, e.Name, "", o.Name, "")
	case tx.Engine < 18:
	case e.Kind == schema.KindTable:
		for _, column := range tx.Columns(e.ID) {
			tx.keepNotNullName(column, e.Name, column.Name, o.Name, column.Name)
		}
	case e.Kind == schema.KindColumn:
		tx.keepNotNullName(e, tx.Get(e.Parent).Name, e.Name, tx.Get(e.Parent).Name, o.Name)
	}
	return nil
}

// keepNotNullName spells out the generated name that a NOT NULL constraint keeps when what it was named after is renamed.
func (tx *Tx) keepNotNullName(e *schema.Element, oldHolder, oldColumn, holder, column string) {
	if e.Column().NotNull && !e.Inherited {
		name := cmp.Or(e.Column().NotNullName, schema.ObjectName(oldHolder, oldColumn, "not_null"))
		if name == schema.ObjectName(holder, column, "not_null") {
			name = ""
		}
		tx.edit(e.ID, func(e *schema.Element) { e.Column().NotNullName = name })
	}
}

func (o *Rename) writeStep(w *Script, e *schema.Element) {
	var sql ddl.Text
	switch {
	case e.Kind == schema.KindColumn:
		sql = w.F("%v RENAME %v TO %v", w.Alter(e.Parent), w.Member(e), o.Name)
	case e.Kind == schema.KindEnumValue:
		sql = w.F("%v RENAME VALUE %v TO %v", w.Alter(e.Parent), e, ddl.Literal(o.Name))
	case e.Kind.Is(schema.AnyConstraint):
		sql = w.F("%v RENAME CONSTRAINT %v TO %v", w.Alter(e.Parent), e, o.Name)
	default:
		sql = w.F("%v RENAME TO %v", w.Alter(e.ID), o.Name)
	}
	step := w.inTypedTables(e, w.step(e, sql))
	if e.Kind == schema.KindIndex {
		step.Lock = NoLock
	}
	if !e.Kind.Is(schema.AnyConstraint | schema.KindIndex | schema.KindTrigger | schema.KindPolicy) {
		step.Breaks = "clients that use the old name of " + w.Describe(e)
		w.warnOfBodies(e)
	}
}

// warnOfBodies names the functions whose bodies, which are only strings to PostgreSQL, mention an element.
func (w *Script) warnOfBodies(e *schema.Element) {
	var users []string
	for _, home := range w.Children(0, schema.KindSchema) {
		for _, routine := range w.Children(home.ID, schema.AnyRoutine) {
			if routine.ID != e.ID && holdsWord(routine.Routine().Body, e.Name) {
				users = append(users, routine.Name)
			}
		}
	}
	if len(users) > 0 {
		w.advisories = append(w.advisories,
			diag.Warn(NameInBody, "%s is mentioned in the body of %s, which does not follow a rename", e.Name, strings.Join(users, ", ")).
				WithHint("where it means %s, change the body with op add ReplaceFunction", w.Describe(e)))
	}
}

func holdsWord(text, word string) bool {
	text, word = strings.ToLower(text), strings.ToLower(word)
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && (text[at] == '_' || text[at] >= 0x80 || text[at] >= '0' && text[at] <= '9' || text[at] >= 'a' && text[at] <= 'z')
	}
	for from := 0; word != ""; from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		if from += at; !inWord(from-1) && !inWord(from+len(word)) {
			return true
		}
	}
	return false
}
