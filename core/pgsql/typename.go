package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

var typeFrame = frame{"a type", "SELECT CAST(NULL AS ", ")"}

// Type reads a type name, and binds it if it is one of the catalog's.
func (b Binder) Type(text string) (schema.Type, error) { return b.typeOf(text, true) }

// ParsedType is RoutineType for text that the parser has taken for a type already.
func (b Binder) ParsedType(text string) (schema.Type, error) {
	if strings.Contains(text, "%") {
		return b.RoutineType(text)
	}
	return b.typeOf(text, false)
}

func (b Binder) typeOf(text string, mustParse bool) (schema.Type, error) {
	if t, ok := plainTypes.get("", text); ok {
		return t, nil
	}
	ts := trimmed(text)
	if ts.TypeEnd(0) != ts.Len() || ts.Get(0).Is("setof") {
		return schema.Type{}, typeFrame.refuse(text)
	}
	if mustParse {
		if _, err := typeFrame.parse(ts); err != nil {
			return schema.Type{}, err
		}
	}
	t := schema.Type{Text: ts.Text}
	if strings.Contains(t.Text, "--") || strings.Contains(t.Text, "/*") {
		t.Text = ts.Words(0, ts.Len())
	}
	names := ts.Names(0)
	if _, serial := t.Serial(); len(names) == 1 && (serial || isCoreType(t.Parts().Base)) {
		plainTypes.put("", text, t)
		return t, nil
	}
	var err error
	t.Element, err = b.typeNamed(names, t.Parts().Base)
	return t, err
}

// popularTypes are those of extensions that are often installed outside the schemas that have an oplog.
var popularTypes = []string{"raster", "topogeometry"}

// typeNamed returns the element that a type's name stands for, or 0 for a type that may exist elsewhere.
func (b Binder) typeNamed(names []string, base string) (schema.ID, error) {
	if len(names) == 1 && isCoreType(base) {
		return 0, nil
	}
	if e := b.find(names, schema.TypeNames); e != nil {
		return e.ID, nil
	}
	if found := append(b.findVerbatim(names, "TYPE"), b.findVerbatim(names, foreignTable)...); len(found) > 0 {
		return found[0].ID, nil
	}
	if typing.IsBuiltin(base) || slices.Contains(popularTypes, base) || b.mayExist(names) || b.mayBeMultirange(base) {
		return 0, nil
	}
	return 0, b.missing("type", names)
}

// mayBeMultirange reports whether a range type of the catalog may have brought along a type of some name.
func (b Binder) mayBeMultirange(name string) bool {
	for _, home := range b.Catalog.Children(0, schema.KindSchema) {
		for _, e := range b.Catalog.Children(home.ID, schema.KindRange) {
			if strings.Contains(name, "multirange") || strings.Contains(e.Range().Options.Text, name) {
				return true
			}
		}
	}
	return false
}

// TypeName returns a type as SQL: an element by its current name, any other in PostgreSQL's own form.
func TypeName(c *schema.Catalog, t schema.Type) string {
	if t.IsZero() {
		return ""
	}
	parts := t.Parts()
	name := formatTypeName(parts)
	if t.Element != 0 {
		name = Name(c, t.Element)
	} else if strings.Contains(t.Text, ".") {
		if names := syntax.Tokenize(t.Text).Names(0); len(names) > 1 && names[len(names)-2] != "pg_catalog" {
			name = Ident(names[len(names)-2]) + "." + name
		}
	}
	if parts.Array {
		return name + "[]"
	}
	return name
}

// formatTypeName writes a type without its schema and its array brackets.
func formatTypeName(p schema.TypeParts) string {
	switch {
	case p.Modifiers == "" && p.Base == "character":
		return "bpchar" // character alone means character(1)
	case p.Modifiers == "" && p.Base == "bit":
		return `"bit"`
	case p.Modifiers == "":
		return p.Base
	case p.Base == "interval" && !syntax.IsDigit(p.Modifiers[0]):
		fields := strings.TrimRight(p.Modifiers, "0123456789")
		if precision := p.Modifiers[len(fields):]; precision != "" {
			return "interval " + strings.TrimSpace(fields) + "(" + precision + ")"
		}
		return "interval " + fields
	case strings.HasSuffix(p.Base, " time zone"):
		word, zone, _ := strings.Cut(p.Base, " ")
		return word + "(" + p.Modifiers + ") " + zone
	}
	return p.Base + "(" + p.Modifiers + ")"
}

var collationFrame = frame{"the name of a collation", "", ""}

// Collation returns the normalized form of a collation's name, and "" for the default collation.
func Collation(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	names, err := SplitName(text)
	if err != nil || len(names) > 2 {
		return "", collationFrame.refuse(text)
	}
	return CollationOf(names), nil
}

// CollationOf is Collation for a name that is already in parts.
func CollationOf(names []string) string {
	names = withoutCatalog(names)
	if len(names) == 1 && names[0] == "default" {
		return ""
	}
	return dotted(names)
}

// QualifyCollation adds the schema to what Collation returned, if the catalog holds that collation.
func (b Binder) QualifyCollation(collation string) string {
	if names, err := SplitName(collation); err == nil {
		if found := b.findVerbatim(names, "COLLATION"); len(found) > 0 {
			return Name(b.Catalog, found[0].ID)
		}
	}
	return collation
}

func withoutCatalog(names []string) []string {
	if len(names) > 1 && names[0] == "pg_catalog" {
		return names[1:]
	}
	return names
}

// TypeWithoutModifiers formats a type without its length or precision.
func TypeWithoutModifiers(c *schema.Catalog, t schema.Type) string {
	if parts := t.Parts(); t.Element == 0 && parts.Modifiers != "" {
		t.Text = formatTypeName(schema.TypeParts{Base: parts.Base})
		if parts.Array {
			t.Text += "[]"
		}
	}
	return TypeName(c, t)
}
