package pgsql

import (
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/schema"
)

// namedSource is an item of a FROM list as it is being rendered.
type namedSource struct {
	// ref is the index of its Ref.
	ref      int
	relation schema.ID
	name     string
	// qualifier is the SQL before the dot of its columns.
	qualifier       string
	aliased, coined bool
	keeps           []schema.Ref
	// renamed holds the columns that an alias list must give another name.
	renamed map[schema.ID]string
}

func (s *namedSource) qualify(column string) string {
	if s.name == "" {
		return column
	}
	return s.qualifier + "." + column
}

func (r *renderer) readSources() {
	for i, ref := range r.Refs {
		switch {
		case ref.Form == sourceRef:
			s := &namedSource{ref: i, relation: ref.Target, name: ref.Text, aliased: ref.Text != "" || ref.Target == 0}
			if !s.aliased {
				s.name = r.name(s.relation)
			}
			r.sources = append(r.sources, s)
		case ref.Form == keepRef && len(r.sources) > 0:
			last(r.sources).keeps = append(last(r.sources).keeps, ref)
		}
	}
	if len(r.sources) > 0 {
		r.readUnlisted()
	}
	for _, s := range r.sources {
		r.keepColumnNames(s)
		r.nameSource(s)
	}
}

func (r *renderer) readUnlisted() {
	for _, ref := range r.Refs {
		if ref.Form != nameRef && ref.Form != usesRef {
			continue
		}
		switch e := r.Last(ref.Target); {
		case e == nil:
		case ref.Form == usesRef && e.Kind.Is(schema.AnyRelation):
			r.unlisted = append(r.unlisted, e.ID)
		case e.Kind == schema.KindFunction && e.Routine().Returns.Element != 0:
			r.unlisted = append(r.unlisted, e.Routine().Returns.Element)
		}
	}
}

// nameSource chooses the qualifier. A relation that is renamed to another source's alias gets an alias of its own.
func (r *renderer) nameSource(s *namedSource) {
	s.qualifier = Ident(s.name)
	if s.aliased {
		return
	}
	clash := slices.ContainsFunc(r.sources, func(other *namedSource) bool {
		return other != s && other.name == s.name && (other.aliased || other.relation != s.relation)
	})
	clash = clash || s.ref > 0 && r.isVariable(s.name) && r.writtenName(r.Refs[s.ref-1]) != s.name
	switch {
	case !clash:
	case len(s.renamed) > 0 || s.ref > 0 && r.writtenName(r.Refs[s.ref-1]) != s.name:
		s.name = freeName(s.name, func(name string) bool {
			return slices.ContainsFunc(r.sources, func(other *namedSource) bool { return other.name == name })
		})
		s.qualifier, s.coined = Ident(s.name), true
	default:
		s.qualifier = Name(r.Catalog, s.relation)
	}
}

// keepColumnNames keeps the names that a USING or an alias list fixed, and renames other columns that would clash with
// them.
func (r *renderer) keepColumnNames(s *namedSource) {
	if len(s.keeps) == 0 {
		return
	}
	s.renamed = map[schema.ID]string{}
	kept := func(name string) bool {
		return slices.ContainsFunc(s.keeps, func(keep schema.Ref) bool { return keep.Text == name })
	}
	taken := func(name string) bool { return kept(name) || r.Child(s.relation, schema.KindColumn, name) != nil }
	if s.relation != 0 {
		for _, column := range r.Columns(s.relation) {
			if kept(column.Name) {
				s.renamed[column.ID] = freeName(column.Name, taken)
			}
		}
	}
	for _, keep := range s.keeps {
		s.renamed[keep.Target] = keep.Text
		if keep.Target == 0 || r.name(keep.Target) == keep.Text {
			delete(s.renamed, keep.Target)
		}
	}
}

// freeName numbers a name as PostgreSQL does when it prints a view.
func freeName(name string, taken func(string) bool) string {
	for n := 1; ; n++ {
		suffix := "_" + strconv.Itoa(n)
		if free := schema.CutName(name, schema.MaxNameBytes-len(suffix)) + suffix; !taken(free) {
			return free
		}
	}
}

// aliases renders what follows a source's name or alias.
func (r *renderer) aliases(ref int) string {
	s := r.sources[slices.IndexFunc(r.sources, func(s *namedSource) bool { return s.ref == ref })]
	listed, alias := len(s.renamed) > 0 && s.relation != 0, ""
	if s.coined || listed && !s.aliased {
		alias = " AS " + s.qualifier
	}
	if !listed {
		return alias
	}
	if r.anyOrder {
		return alias + " (" + r.listQuery(s) + ")"
	}
	var names []string
	for _, column := range r.Columns(s.relation) {
		names = append(names, Ident(r.columnName(s, column.ID)))
	}
	return alias + " (" + strings.Join(names, ", ") + ")"
}

var noSource = &namedSource{}

// source returns the source whose number starts a ref's Text. Without one, it is the site's own relation.
func (r *renderer) source(ref schema.Ref) *namedSource {
	if number, _, _ := strings.Cut(ref.Text, " "); number != "" {
		if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(r.sources) {
			return r.sources[n-1]
		}
	}
	if ref.Form == columnRef || r.Last(ref.Target) == nil {
		return noSource
	}
	own := r.Last(ref.Target)
	if own.Kind == schema.KindColumn {
		own = r.Last(own.Parent)
	}
	s := &namedSource{relation: own.ID, name: own.Name}
	r.nameSource(s)
	return s
}

func (r *renderer) columnName(s *namedSource, column schema.ID) string {
	if name, ok := s.renamed[column]; ok {
		return name
	}
	return r.name(column)
}

// isRenamedTo reports whether a relation without an alias now has a name, which alone would mean its whole row.
func (r *renderer) isRenamedTo(name string) bool {
	return slices.ContainsFunc(r.sources, func(s *namedSource) bool { return !s.aliased && s.name == name })
}

// captures reports whether a relation or a function's result in the SQL has a column of some name,
// other than the one that is meant.
func (r *renderer) captures(except *namedSource, meant schema.ID, name string) bool {
	return slices.ContainsFunc(r.sources, func(s *namedSource) bool {
		return s != except && s.relation != 0 && r.Child(s.relation, schema.KindColumn, name) != nil
	}) || slices.ContainsFunc(r.unlisted, func(row schema.ID) bool {
		column := r.Child(row, schema.KindColumn, name)
		return column != nil && column.ID != meant
	})
}
