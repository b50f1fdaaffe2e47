package ddl

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// columnStyle says how much of a column its definition carries.
type columnStyle struct{ serial, withoutDefault bool }

func (w Writer) column(e *schema.Element, style columnStyle) Text {
	column := e.Column()
	if style.serial {
		return w.F("%v %v", e, serialNames[column.Type.Parts().Base])
	}
	text := w.Name(e) + " " + w.ColumnType(column)
	switch {
	case column.Identity != "":
		return text + w.If(column.NotNullName != "", "%v", w.requirements(column, style)) + " " + w.Identity(e)
	case !column.Generated.IsZero():
		text += w.F(" GENERATED ALWAYS AS (%v)%v", column.Generated, w.If(!column.Virtual, " STORED"))
	}
	return text + w.requirements(column, style)
}

// ColumnType is a column's type with its collation.
func (w Writer) ColumnType(column *schema.Column) Text {
	return Text(pgsql.TypeName(w.Catalog, column.Type)) + w.If(column.Collation != "", " COLLATE %v", Text(column.Collation))
}

func (w Writer) requirements(column *schema.Column, style columnStyle) Text {
	var text Text
	if column.NotNull {
		text = w.If(column.NotNullName != "", " CONSTRAINT %v", column.NotNullName) + " NOT NULL"
	}
	if !column.Default.IsZero() && !style.withoutDefault {
		text += " DEFAULT " + w.inlineDefault(column.Default)
	}
	return text
}

// operand matches a constant, name or call, with any casts after it.
var operand = text.Pattern(`^(-?[\w.]+|'[^']*'|[\w.]*\(([^()']|'[^']*')*\))(::[\w."]+( varying| precision| with(out)? time zone)?(\[\])?)*$`)

// inlineDefault puts all but an operand in parentheses, which a column's definition needs around AND, IS and the like.
func (w Writer) inlineDefault(sql schema.SQL) Text {
	text := Text(pgsql.Render(w.Catalog, sql))
	if isWord(strings.TrimSuffix(string(text), "()")) || operand().MatchString(string(text)) {
		return text
	}
	return "(" + text + ")"
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// Identity is the clause that makes a column an identity column.
func (w Writer) Identity(e *schema.Element) Text {
	text := w.F("GENERATED %v AS IDENTITY", Words(e.Column().Identity))
	sequence := w.OwnedSequence(e.ID)
	unlogged := sequence.Sequence().Unlogged
	apart := unlogged != w.isUnlogged(e.Parent) && !w.SchemaOf(e.ID).Schema().LogsSequences
	options := w.If(apart || !w.HasPlainName(sequence), " SEQUENCE NAME %v", sequence) +
		w.If(apart, " %vLOGGED", w.If(unlogged, "UN")) + sequenceOptions(sequence.Sequence().Within(e.Column().Type.Parts().Base))
	if options == "" {
		return text
	}
	return text + " (" + options[1:] + ")"
}

var serialNames = map[string]Text{"smallint": "smallserial", "integer": "serial", "bigint": "bigserial"}

// isSerial reports whether the word serial makes exactly this column and this sequence.
func (w Writer) isSerial(e, owned *schema.Element) bool {
	column, sequence := e.Column(), *owned.Sequence()
	base := column.Type.Parts()
	sequence.OwnedBy, sequence.Unlogged = 0, sequence.Unlogged != w.isUnlogged(e.Parent)
	if base.Array || !column.NotNull || column.NotNullName != "" || sequence != schema.DefaultSequence(base.Base, 1) ||
		!w.HasPlainName(owned) || !column.Default.Same(pgsql.Nextval(owned.ID)) {
		return false
	}
	return !slices.ContainsFunc(w.Dependents(owned.ID, schema.AnyKind), func(user *schema.Element) bool {
		return user.ID != e.ID && !user.Inherited
	})
}

func (w Writer) isUnlogged(id schema.ID) bool {
	table := w.Last(id).Table()
	return table != nil && table.Unlogged
}

// SetDefault is the statement that gives a column or domain the default it has in the catalog, or none.
func (w Writer) SetDefault(e *schema.Element, only bool) Text {
	if e.Column().Default.IsZero() {
		return w.AlterColumn(e, only) + " DROP DEFAULT"
	}
	return w.F("%v SET DEFAULT %v", w.AlterColumn(e, only), e.Column().Default)
}

func (w Writer) domain(e *schema.Element, style columnStyle, checks []*schema.Element) Text {
	// PostgreSQL would number the name of the NOT NULL constraint while a renamed domain still has it.
	if plain := schema.ObjectName(e.Name, "", "not_null"); e.Column().NotNull && e.Column().NotNullName == "" &&
		slices.ContainsFunc(w.Children(e.Parent, schema.KindDomain), func(other *schema.Element) bool { return other.Column().NotNullName == plain }) {
		e = e.Clone()
		e.Column().NotNullName = plain
	}
	return w.F("CREATE DOMAIN %v AS %v%v", e, w.ColumnType(e.Column()), w.requirements(e.Column(), style)) +
		Join(checks, "", func(check *schema.Element) Text { return "\n    " + w.Constraint(check) })
}
