package schema

import (
	"cmp"
	"strings"
)

// Schema is a PostgreSQL schema: the root element of one oplog.
type Schema struct {
	DefaultGrants []DefaultGrant
	// Uncommented marks a public schema whose StandardComment was taken away.
	Uncommented bool
	// Anew marks a public schema that a script creates, after the database's own has been renamed.
	Anew bool
	// OpenByDefault marks a schema for PostgreSQL 14, where public starts with CREATE for everyone.
	OpenByDefault bool
	// LogsSequences marks a schema for PostgreSQL 14, where a sequence is logged whatever its table is.
	LogsSequences bool
	// Platform is that of the databases, such as supabase, if it is known.
	Platform string
}

// StandardComment is the one that the public schema of a new database has. An element holds it as no comment.
const StandardComment = "standard public schema"

func (s *Schema) clone() Def { return copyOf(s) }
func (*Schema) walk(*Walker) {}

// Extension is an installed extension. Its members are not elements.
type Extension struct {
	Version string
	// Home is the schema that holds its members, when that is not its parent (pg_catalog, for one).
	Home string
}

func (x *Extension) clone() Def { return copyOf(x) }
func (*Extension) walk(*Walker) {}

// Extension returns the extension of a name, in whichever schema it is, or nil.
func (c *Catalog) Extension(name string) *Element {
	for _, home := range c.children(0) {
		if e := c.Find(home.ID, KindExtension, name); e != nil {
			return e
		}
	}
	return nil
}

// ExtensionHome returns the name of the schema that holds an extension's members.
func (c *Catalog) ExtensionHome(e *Element) string {
	return cmp.Or(e.Extension().Home, c.Last(e.Parent).Name)
}

// Platform returns the one that any schema names, or "".
func (c *Catalog) Platform() string {
	for _, home := range c.children(0) {
		if name := home.Schema().Platform; name != "" {
			return name
		}
	}
	return ""
}

// Enum is an enum type. Its values are children, so that a literal follows a renamed value.
type Enum struct {
	// Values gives the order.
	Values []ID
}

func (e *Enum) clone() Def     { return copyOf(e) }
func (e *Enum) walk(w *Walker) { w.VisitIDs(&e.Values) }

// Range is a range type.
type Range struct {
	Subtype Type
	// Options are the other clauses, such as `subtype_diff = float8mi`.
	Options SQL
	// MultirangeIn and MultirangeName are set once the range has been renamed or moved away from the multirange type
	// that PostgreSQL named after it.
	MultirangeIn   ID
	MultirangeName string
}

func (r *Range) clone() Def { return copyOf(r) }

func (r *Range) walk(w *Walker) {
	w.VisitType(&r.Subtype)
	w.VisitSQL(&r.Options)
	w.VisitID(&r.MultirangeIn)
}

// Verbatim is an object of a rare kind, kept as the statements that make it.
type Verbatim struct {
	// Class is its word in DROP, such as AGGREGATE or STATISTICS.
	Class string
	// Identity is what follows that word, such as `public.median(numeric)` or `log_it ON public.orders`.
	Identity  SQL
	Statement SQL
	// Needs are dependencies beyond those that the statement names.
	Needs []ID
}

// MemberSetting is the class of a verbatim element that is a grant, comment or other change to an object of
// an extension, a platform or PostgreSQL itself. It has no DROP, and goes with whatever it needs.
const MemberSetting = "MEMBER SETTING"

// IsMemberSetting reports whether e is of that class.
func (e *Element) IsMemberSetting() bool {
	return e.Kind == KindVerbatim && e.Verbatim().Class == MemberSetting
}

// IsCollation reports whether e is a collation.
func (e *Element) IsCollation() bool {
	return e.Kind == KindVerbatim && e.Verbatim().Class == "COLLATION"
}

// IsOutwardKey reports whether e is a foreign key, kept as text, into a table that no log holds.
func (e *Element) IsOutwardKey() bool {
	return e.Kind == KindVerbatim && e.Verbatim().Class == "CONSTRAINT"
}

// PublishedTable is the class of a verbatim element that is a table's place in a publication that no log holds.
// Its identity is `publication TABLE table`.
const PublishedTable = "PUBLISHED TABLE"

// IsOnUnmanaged reports whether e is a trigger or policy on a table that no log holds, or a PublishedTable.
func (e *Element) IsOnUnmanaged() bool {
	if e.Kind != KindVerbatim {
		return false
	}
	class := e.Verbatim().Class
	return class == "TRIGGER" || class == "POLICY" || class == PublishedTable
}

// IsTypedTable reports whether e is a table made by CREATE TABLE … OF: the one verbatim element that holds rows.
func (e *Element) IsTypedTable() bool {
	return e.Kind == KindVerbatim && e.Verbatim().Class == "TABLE"
}

// IsGlobal reports whether e is in none of the user's schemas, so that any log may hold it.
func (e *Element) IsGlobal() bool {
	if e.Kind == KindVerbatim {
		switch e.Verbatim().Class {
		case "ACCESS METHOD", "CAST", "EVENT TRIGGER", "FOREIGN DATA WRAPPER", "LANGUAGE", "PUBLICATION", "SERVER", "TRANSFORM", "USER MAPPING",
			"TRIGGER", "POLICY", PublishedTable:
			return true
		}
	}
	return e.Kind == KindExtension && e.Extension().Home != ""
}

func (v *Verbatim) clone() Def { return copyOf(v) }

func (v *Verbatim) walk(w *Walker) {
	w.VisitSQL(&v.Identity)
	w.VisitSQL(&v.Statement)
	w.VisitIDs(&v.Needs)
}

// WorkingPrefix begins the names of the objects that a script makes for itself.
const WorkingPrefix = "_retrofit_"

// IsWorkingObject reports whether an element is one that a script makes for itself, such as its ledger.
// A trigger's name may have a ! or ~ in front, which sets when it fires.
func (e *Element) IsWorkingObject() bool {
	return strings.HasPrefix(strings.TrimLeft(e.Name, "!~"), WorkingPrefix) || e.Kind == KindCheck && strings.HasPrefix(e.Name, "retrofit_not_null_")
}
