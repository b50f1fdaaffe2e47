package schema

import "slices"

// Storage is how a relation or an index is kept.
type Storage struct {
	// Method is the access method, where it is not the default.
	Method     string
	Options    Options
	Tablespace string
}

func (s *Storage) storage() *Storage { return s }

// Storage returns the storage of a relation, index or key, or nil for another kind.
func (e *Element) Storage() *Storage {
	if def, ok := e.Def.(interface{ storage() *Storage }); ok {
		return def.storage()
	}
	return nil
}

// Option is one parameter with its value as PostgreSQL stores it, such as toast.autovacuum_enabled and false.
type Option struct{ Name, Value string }

// Options keep the order in which they were set, as PostgreSQL's do.
type Options []Option

// Get returns an option's value.
func (o Options) Get(name string) (string, bool) {
	for _, option := range o {
		if option.Name == name {
			return option.Value, true
		}
	}
	return "", false
}

// Without returns a copy that lacks the named options.
func (o Options) Without(names ...string) Options {
	var kept Options
	for _, option := range o {
		if !slices.Contains(names, option.Name) {
			kept = append(kept, option)
		}
	}
	return kept
}

// With returns a copy in which the given options are set.
func (o Options) With(set ...Option) Options {
	for _, option := range set {
		o = append(o.Without(option.Name), option)
	}
	return o
}

// Inherited returns those of a column's settings that its copy in a new partition or child table starts with.
func (o Options) Inherited() Options {
	kept := slices.DeleteFunc(slices.Clone(o), func(option Option) bool { return option.Name != "storage" && option.Name != "compression" })
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// builtinStorage lists the common built-in types by their pg_type.typstorage.
var builtinStorage = map[string][]string{
	"extended": {"text", "character varying", "character", "bytea", "json", "jsonb", "jsonpath", "xml", "tsvector", "bit", "bit varying", "path", "polygon",
		"int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange"},
	"main": {"numeric", "inet", "cidr"},
	"plain": {"smallint", "integer", "bigint", "real", "double precision", "money", "boolean", "uuid", "oid", "name", "date", "interval",
		"timestamp without time zone", "timestamp with time zone", "time without time zone", "time with time zone",
		"macaddr", "macaddr8", "point", "line", "lseg", "box", "circle", "tsquery"},
}

// DefaultStorage returns the STORAGE that a column of a type starts with, or "" where only a server knows it.
func (c *Catalog) DefaultStorage(t Type) string {
	parts, e := t.Parts(), c.Last(t.Element)
	switch {
	case parts.Array:
		return "extended"
	case e == nil:
		for storage, types := range builtinStorage {
			if slices.Contains(types, parts.Base) {
				return storage
			}
		}
	case e.Kind == KindDomain:
		return c.DefaultStorage(e.Column().Type)
	case e.Kind == KindEnum:
		return "plain"
	case e.Kind.Is(KindComposite | KindRange | AnyRelation):
		return "extended"
	}
	return ""
}
