package ops

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

type textValue string

func (*textValue) form() string                 { return "text" }
func (v *textValue) isZero() bool               { return *v == "" }
func (v *textValue) clear()                     { *v = "" }
func (v *textValue) encode() oplog.Value        { return oplog.String(string(*v)) }
func (v *textValue) show(*Slot, Scope) []string { return []string{string(*v)} }
func (*textValue) walk(*schema.Walker)          {}

func (v *textValue) decode(stored oplog.Value) error {
	if stored.Shape == oplog.ListShape {
		return errors.New("expected a string, not a list")
	}
	*v = textValue(stored.Text)
	return nil
}

func (v *textValue) parse(text string, _ *Slot, _ Scope) error {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return errors.New("PostgreSQL cannot store this text: it is not UTF-8, or holds a zero byte")
	}
	*v = textValue(text)
	return nil
}

// nameValue is taken letter for letter, unless it is typed in SQL's double quotes.
type nameValue string

func (*nameValue) form() string                      { return "name" }
func (v *nameValue) isZero() bool                    { return *v == "" }
func (v *nameValue) clear()                          { *v = "" }
func (v *nameValue) encode() oplog.Value             { return (*textValue)(v).encode() }
func (v *nameValue) decode(stored oplog.Value) error { return (*textValue)(v).decode(stored) }
func (*nameValue) walk(*schema.Walker)               {}

var quotedName = text.Pattern(`^"([^"]|"")+"$`)

func (v *nameValue) parse(text string, slot *Slot, scope Scope) error {
	if quotedName().MatchString(text) {
		text = strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	}
	return (*textValue)(v).parse(text, slot, scope)
}

func (v *nameValue) show(*Slot, Scope) []string {
	if quotedName().MatchString(string(*v)) {
		return []string{pgsql.Ident(string(*v))}
	}
	return []string{string(*v)}
}

type collationValue string

func (*collationValue) form() string                      { return "name" }
func (v *collationValue) isZero() bool                    { return *v == "" }
func (v *collationValue) clear()                          { *v = "" }
func (v *collationValue) encode() oplog.Value             { return (*textValue)(v).encode() }
func (v *collationValue) decode(stored oplog.Value) error { return (*textValue)(v).decode(stored) }
func (v *collationValue) show(*Slot, Scope) []string      { return []string{string(*v)} }
func (*collationValue) walk(*schema.Walker)               {}

func (v *collationValue) parse(text string, _ *Slot, scope Scope) error {
	if !strings.Contains(text, `"`) {
		text = pgsql.Ident(text)
	}
	collation, err := pgsql.Collation(text)
	*v = collationValue(scope.Binder().QualifyCollation(collation))
	return err
}

type choiceValue string

func (*choiceValue) form() string                      { return "choice" }
func (v *choiceValue) isZero() bool                    { return *v == "" }
func (v *choiceValue) clear()                          { *v = "" }
func (v *choiceValue) encode() oplog.Value             { return oplog.Word(string(*v)) }
func (v *choiceValue) decode(stored oplog.Value) error { return (*textValue)(v).decode(stored) }
func (v *choiceValue) show(*Slot, Scope) []string      { return []string{string(*v)} }
func (*choiceValue) walk(*schema.Walker)               {}

func (v *choiceValue) parse(text string, slot *Slot, _ Scope) error {
	word := strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(text)))
	*v = choiceValue(word)
	return slot.allows(word)
}

func (s *Slot) allows(word string) error {
	if !slices.Contains(s.Choices, word) {
		return fmt.Errorf("%q is not one of %s", word, strings.Join(s.Choices, ", "))
	}
	return nil
}

type flagValue bool

var flagChoices = []string{"true", "false"}

func (*flagValue) form() string                             { return "flag" }
func (v *flagValue) isZero() bool                           { return !bool(*v) }
func (v *flagValue) clear()                                 { *v = false }
func (v *flagValue) encode() oplog.Value                    { return oplog.Word(strconv.FormatBool(bool(*v))) }
func (v *flagValue) show(*Slot, Scope) []string             { return []string{v.encode().Text} }
func (v *flagValue) parse(t string, _ *Slot, _ Scope) error { return v.decode(oplog.Word(t)) }
func (*flagValue) walk(*schema.Walker)                      {}

func (v *flagValue) decode(stored oplog.Value) error {
	flag, err := strconv.ParseBool(stored.Text)
	if err != nil {
		return fmt.Errorf("%q is neither true nor false", stored.Text)
	}
	*v = flagValue(flag)
	return nil
}

// Number is a whole number that may be left out.
type Number struct {
	Value int64
	Given bool
}

// Given returns a Number that is present.
func Given(value int64) Number { return Number{value, true} }

// Or returns the number, or a fallback where it was left out.
func (n *Number) Or(fallback int64) int64 {
	if n.Given {
		return n.Value
	}
	return fallback
}

func (*Number) form() string                             { return "number" }
func (n *Number) isZero() bool                           { return !n.Given }
func (n *Number) clear()                                 { *n = Number{} }
func (n *Number) encode() oplog.Value                    { return oplog.Word(strconv.FormatInt(n.Value, 10)) }
func (n *Number) show(*Slot, Scope) []string             { return []string{n.encode().Text} }
func (n *Number) parse(t string, _ *Slot, _ Scope) error { return n.decode(oplog.Word(t)) }
func (*Number) walk(*schema.Walker)                      {}

func (n *Number) decode(stored oplog.Value) error {
	value, err := strconv.ParseInt(stored.Text, 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not a whole number of 64 bits", stored.Text)
	}
	*n = Given(value)
	return nil
}

// splitList reads items with commas between them; one that holds a comma is typed in double quotes.
func splitList(text string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace, reader.LazyQuotes = true, true
	rows, err := reader.ReadAll()
	if err != nil || len(rows) != 1 {
		return nil, fmt.Errorf("%q is not a list with commas between its items", text)
	}
	return rows[0], nil
}

func joinList(items []string) []string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = item
		if item == "" || item != strings.TrimSpace(item) || strings.ContainsAny(item, ",\"\r\n") {
			quoted[i] = `"` + strings.ReplaceAll(item, `"`, `""`) + `"`
		}
	}
	return []string{strings.Join(quoted, ",")}
}
