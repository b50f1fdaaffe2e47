package pgsql

import (
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// Render returns bound SQL under the names that its elements have in c.
func Render(c *schema.Catalog, s schema.SQL) string { return render(c, s, false) }

func render(c *schema.Catalog, s schema.SQL, anyOrder bool) string {
	if len(s.Refs) == 0 {
		return s.Text
	}
	r := renderer{Catalog: c, SQL: s, anyOrder: anyOrder, out: make([]byte, 0, len(s.Text)+16*len(s.Refs))}
	r.readSources()
	done := 0
	for i, ref := range s.Refs {
		if ref.At < done || ref.Len < 0 || ref.At+ref.Len > len(s.Text) {
			continue // only a log that was edited by hand has such a ref
		}
		r.write(s.Text[done:ref.At])
		r.write(r.renderRef(i))
		done = ref.At + ref.Len
	}
	r.write(s.Text[done:])
	return string(r.out)
}

type renderer struct {
	*schema.Catalog
	schema.SQL
	out     []byte
	sources []*namedSource
	// anyOrder leaves lists of column aliases open: see RenderInAnyOrder.
	anyOrder bool
	// code is set for a string body or an application's query.
	code *codeNames
	// unlisted have columns in scope and need be no source: the row types that functions return, and the site's own relation.
	unlisted []schema.ID
	// opened is where in out the expression before a .* starts, and subject is that expression.
	opened  int
	subject string
}

// write keeps a name from running into its neighbour, as it would in SELECT"a"FROM.
func (r *renderer) write(piece string) {
	joins := func(c byte) bool { return syntax.IsLetter(c) || syntax.IsDigit(c) || c == '"' || c == '$' }
	if piece != "" && len(r.out) > 0 && joins(last(r.out)) && joins(piece[0]) {
		r.out = append(r.out, ' ')
	}
	r.out = append(r.out, piece...)
}

func (r *renderer) renderRef(i int) string {
	switch ref := r.Refs[i]; ref.Form {
	case nameRef:
		return r.objectName(ref.Target, r.writtenParts(ref))
	case conflictKeyRef:
		return r.conflictKey(ref)
	case memberRef:
		return r.memberSchema(ref)
	case homeRef:
		return Name(r.Catalog, ref.Target) + "."
	case regclassRef:
		return Literal(r.objectName(ref.Target, r.writtenParts(ref)) + ref.Text)
	case labelRef:
		return Literal(r.name(ref.Target))
	case labelsRef:
		return r.labels(i)
	case textRef:
		return ref.Text
	case outputRef:
		return keepName(r.name(ref.Target), ref.Text)
	case columnRef:
		return Ident(r.columnName(r.source(ref), ref.Target))
	case bareRef:
		return r.unqualifiedColumn(ref)
	case sourceRef:
		return r.aliases(i)
	case qualifierRef:
		return r.qualifier(ref)
	case rowRef, loneRowRef:
		return r.row(ref)
	case yieldingRef:
		if name := r.writtenName(ref); r.captures(nil, 0, name) || strings.HasPrefix(ref.Text, "$") && r.isRenamedTo(name) {
			return ref.Text
		}
		return r.written(ref)
	case starRef, itemRef:
		return r.starItem(i)
	case openRef:
		r.opened, r.subject = len(r.out), ""
	case fieldRef:
		return r.field(ref)
	}
	return ""
}

func (r *renderer) written(ref schema.Ref) string {
	if ref.At < 0 || ref.Len < 0 || ref.At+ref.Len > len(r.Text) {
		return ""
	}
	return r.Text[ref.At : ref.At+ref.Len]
}

// writtenName returns the last part of the name that a ref covers.
func (r *renderer) writtenName(ref schema.Ref) string {
	return last(syntax.Tokenize(r.written(ref)).Names(0))
}

func (r *renderer) name(id schema.ID) string {
	if e := r.Last(id); e != nil {
		return e.Name
	}
	return id.String()
}

func keepName(current, kept string) string {
	if current == kept {
		return ""
	}
	return " AS " + Ident(kept)
}

// unqualifiedColumn renders a column that was written with no qualifier, and adds one if anything else might now have
// its name.
func (r *renderer) unqualifiedColumn(ref schema.Ref) string {
	s, written := r.source(ref), r.writtenName(ref)
	name := written
	if ref.Target != 0 {
		name = r.columnName(s, ref.Target)
	}
	if name != written && r.mayBeTaken(name) || r.captures(s, ref.Target, name) {
		return s.qualify(Ident(name))
	}
	return Ident(name)
}

// qualifier renders a source's name. With no dot after it, that of the site's own relation is its whole row.
func (r *renderer) qualifier(ref schema.Ref) string {
	s := r.source(ref)
	if ref.Text != "" || s.relation == 0 || r.isBeforeDot(ref) {
		return s.qualifier
	}
	if s.qualifier != Ident(s.name) || r.Child(s.relation, schema.KindColumn, s.name) != nil || r.captures(nil, 0, s.name) {
		return s.qualifier + ".*::" + Name(r.Catalog, s.relation)
	}
	return s.qualifier
}

func (r *renderer) isBeforeDot(ref schema.Ref) bool {
	for t := range syntax.Scan(r.Text[ref.At+ref.Len:]) {
		if t.Kind != syntax.CommentToken {
			return t.Is(".")
		}
	}
	return false
}

// row renders a whole row so that no column can take its place.
func (r *renderer) row(ref schema.Ref) string {
	switch s := r.source(ref); {
	case (s.name == r.writtenName(ref) || !r.mayBeTaken(s.name)) && s.qualifier == Ident(s.name) && !r.captures(nil, 0, s.name):
		return s.qualifier
	case ref.Form == rowRef:
		return s.qualifier + ".*"
	case s.relation != 0:
		return s.qualifier + ".*::" + Name(r.Catalog, s.relation)
	default:
		return "COALESCE(" + s.qualifier + ".*)"
	}
}

func (r *renderer) starItem(i int) string {
	ref := r.Refs[i]
	s := r.source(ref)
	_, kept, named := strings.Cut(ref.Text, " ")
	item := s.qualify("*")
	name := kept
	if named {
		if ref.Target != 0 {
			name = r.columnName(s, ref.Target)
		}
		item = s.qualify(Ident(name))
		if ref.Form == starRef {
			item += keepName(name, kept)
		}
	}
	if i > 0 && ref.Len == 0 && r.Refs[i-1].Form == ref.Form {
		return ", " + item
	}
	return item
}

func (r *renderer) field(ref schema.Ref) string {
	name := r.name(ref.Target)
	item := Ident(name) + keepName(name, ref.Text)
	if r.subject == "" {
		r.subject = string(r.out[r.opened:])
		return item
	}
	return ", " + r.subject + item
}

// labels renders a whole array constant at the first of its refs.
func (r *renderer) labels(first int) string {
	if r.Refs[first].Len == 0 {
		return ""
	}
	var items []string
	for i, ref := range r.Refs[first:] {
		if i > 0 && (ref.Form != labelsRef || ref.Len > 0) {
			break
		}
		if ref.Target == 0 {
			items = append(items, "NULL")
		} else {
			items = append(items, typing.ArrayItem(r.name(ref.Target)))
		}
	}
	return Literal("{" + strings.Join(items, ",") + "}")
}
