// Package ddl renders elements as SQL, and orders the statements that build or remove a set of them.
package ddl

import (
	"fmt"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Text is SQL that is ready to use. Any other string is a name, and is quoted on its way into SQL.
type Text string

// Writer renders SQL with the names that a catalog has now.
type Writer struct {
	*schema.Catalog
	// AnyOrder writes for a database that may have a table's columns in another order. Each statement must then go through Closed.
	AnyOrder bool
}

// F formats SQL, with %v or %[1]v for each argument: a string is a name to quote, an id or element gives its
// SQL name, a list of ids or strings gives names with commas, and bound SQL and types are rendered.
func (w Writer) F(format string, args ...any) Text {
	out, next := make([]byte, 0, 256), 0
	for {
		before, verb, more := strings.Cut(format, "%")
		out = append(out, before...)
		if !more {
			return Text(out)
		}
		switch verb[0] {
		case '%':
			out, format = append(out, '%'), verb[1:]
			continue
		case '[':
			next, verb = int(verb[1]-'1'), verb[3:]
		}
		out, format = append(out, w.formatArg(args[next])...), verb[1:]
		next++
	}
}

func (w Writer) formatArg(arg any) Text {
	switch arg := arg.(type) {
	case Text:
		return arg
	case string:
		return Text(pgsql.Ident(arg))
	case []string:
		return List(arg, func(name string) Text { return Text(pgsql.Ident(name)) })
	case schema.ID:
		return w.Name(w.Last(arg))
	case *schema.Element:
		return w.Name(arg)
	case []schema.ID:
		return List(arg, func(id schema.ID) Text { return w.Name(w.Last(id)) })
	case schema.SQL:
		if w.AnyOrder {
			return Text(pgsql.RenderInAnyOrder(w.Catalog, arg))
		}
		return Text(pgsql.Render(w.Catalog, arg))
	case schema.Type:
		return Text(pgsql.TypeName(w.Catalog, arg))
	}
	return Text(fmt.Sprint(arg))
}

// If is F where a condition holds, and nothing otherwise.
func (w Writer) If(condition bool, format string, args ...any) Text {
	if !condition {
		return ""
	}
	return w.F(format, args...)
}

// Name is how a statement names an element: with its schema wherever SQL takes one.
func (w Writer) Name(e *schema.Element) Text {
	const bare = schema.KindColumn | schema.AnyConstraint | schema.KindTrigger | schema.KindPolicy | schema.KindSchema | schema.KindExtension
	switch {
	case e.Kind == schema.KindEnumValue:
		return Literal(e.Name)
	case e.Kind.Is(bare):
		return Text(pgsql.Ident(e.Name))
	}
	return w.Qualified(e)
}

// Qualified names an element in its schema; for a key, that is the name of its index.
func (w Writer) Qualified(e *schema.Element) Text {
	return Text(pgsql.Ident(w.SchemaOf(e.Parent).Name) + "." + pgsql.Ident(e.Name))
}

// Target is an element as ALTER, DROP and COMMENT ON take it, such as `TRIGGER audit ON public.orders`.
func (w Writer) Target(e *schema.Element) Text {
	keyword := Keyword(e.Kind)
	switch {
	case e.Kind == schema.KindVerbatim:
		return w.F("%v %v", Text(e.Verbatim().Class), e.Verbatim().Identity)
	case e.Kind == schema.KindColumn:
		return w.F("COLUMN %v.%v", e.Parent, e)
	case e.Kind.Is(schema.AnyRoutine):
		return w.F("%v %v(%v)", keyword, e, List(e.Routine().Signature(), func(t schema.Type) Text { return w.F("%v", t) }))
	case e.Kind.Is(schema.AnyConstraint | schema.KindTrigger | schema.KindPolicy):
		return w.F("%v %v ON %v%v", keyword, e, w.If(w.Last(e.Parent).Kind == schema.KindDomain, "DOMAIN "), e.Parent)
	}
	return w.F("%v %v", keyword, e)
}

// Alter begins a statement that changes an element, such as `ALTER TABLE public.orders`.
func (w Writer) Alter(id schema.ID) Text { return "ALTER " + w.Target(w.Last(id)) }

// AlterOnly is Alter for a change that must not reach a table's children.
func (w Writer) AlterOnly(id schema.ID) Text {
	if e := w.Last(id); e.Kind == schema.KindTable && len(w.ChildTables(id)) > 0 {
		return w.F("ALTER TABLE ONLY %v", e)
	}
	return w.Alter(id)
}

// Member is how ALTER names a column: `COLUMN total`, or `ATTRIBUTE total` in a composite type.
func (w Writer) Member(column *schema.Element) Text {
	return w.F("%v %v", w.memberWord(column), column)
}

func (w Writer) memberWord(column *schema.Element) Text {
	if w.Last(column.Parent).Kind == schema.KindComposite {
		return "ATTRIBUTE"
	}
	return "COLUMN"
}

// AlterColumn begins a statement that changes a column or a domain.
func (w Writer) AlterColumn(e *schema.Element, only bool) Text {
	switch {
	case e.Kind == schema.KindDomain:
		return w.Alter(e.ID)
	case only:
		return w.AlterOnly(e.Parent) + " ALTER " + w.Member(e)
	}
	return w.Alter(e.Parent) + " ALTER " + w.Member(e)
}

// Drop is the statement that removes one element. It never cascades, and is empty for a member setting.
func (w Writer) Drop(e *schema.Element) Text {
	switch {
	case e.Kind == schema.KindColumn:
		return w.Alter(e.Parent) + " DROP " + w.Member(e)
	case e.Kind.Is(schema.AnyConstraint):
		return w.F("%v DROP CONSTRAINT %v", w.Alter(e.Parent), e)
	case e.IsMemberSetting():
		return ""
	case e.Kind == schema.KindVerbatim && e.Verbatim().Class == "CONSTRAINT":
		identity := syntax.Tokenize(pgsql.Render(w.Catalog, e.Verbatim().Identity))
		return Text("ALTER TABLE " + identity.Cut(2, identity.Len()) + " DROP CONSTRAINT " + identity.Cut(0, 1))
	case e.Kind == schema.KindVerbatim && e.Verbatim().Class == schema.PublishedTable:
		identity := syntax.Tokenize(pgsql.Render(w.Catalog, e.Verbatim().Identity))
		return Text("ALTER PUBLICATION " + identity.Cut(0, 1) + " DROP TABLE ONLY " + identity.Cut(2, identity.Len()))
	}
	return "DROP " + w.Target(e)
}

// Keyword is a kind's word in SQL.
func Keyword(kind schema.Kind) Text { return Text(kind.Keyword()) }

// Words turns a slot's choice, such as set_null, into SQL's keywords.
func Words(choice string) Text { return Text(strings.ToUpper(strings.ReplaceAll(choice, "_", " "))) }

// Literal quotes a string constant.
func Literal(text string) Text { return Text(pgsql.Literal(text)) }

// Closed makes a statement that was written under AnyOrder ready to run.
func Closed(statement Text) Text {
	if text, open := pgsql.CloseLists(string(statement)); open {
		return Block(Text("\nEXECUTE " + text))
	}
	return statement
}

// List formats items with commas between them.
func List[T any](items []T, formatArg func(T) Text) Text { return Join(items, ", ", formatArg) }

// Join formats items with a separator between them.
func Join[T any](items []T, separator string, formatArg func(T) Text) Text {
	if len(items) == 1 {
		return formatArg(items[0])
	}
	var b strings.Builder
	b.Grow(len(items) * 32)
	for i, item := range items {
		if i > 0 {
			b.WriteString(separator)
		}
		b.WriteString(string(formatArg(item)))
	}
	return Text(b.String())
}

// parenthesized lays the parts of a definition out one to a line.
func parenthesized(parts []Text) Text {
	if len(parts) == 0 {
		return "()"
	}
	return "(\n    " + Join(parts, ",\n    ", func(part Text) Text { return part }) + "\n)"
}
