package pgsql

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// The forms of a Ref. docs/sql-binding.md says how each is rendered.
const (
	nameRef      schema.RefForm = "name"
	homeRef      schema.RefForm = "home"
	columnRef    schema.RefForm = "col"
	bareRef      schema.RefForm = "bare"
	sourceRef    schema.RefForm = "from"
	keepRef      schema.RefForm = "keep"
	qualifierRef schema.RefForm = "qual"
	rowRef       schema.RefForm = "row"
	loneRowRef   schema.RefForm = "lone"
	outputRef    schema.RefForm = "as"
	starRef      schema.RefForm = "star"
	itemRef      schema.RefForm = "item"
	openRef      schema.RefForm = "open"
	fieldRef     schema.RefForm = "field"
	yieldingRef  schema.RefForm = "else"
	labelRef     schema.RefForm = "label"
	labelsRef    schema.RefForm = "labels"
	regclassRef  schema.RefForm = "regclass"
	textRef      schema.RefForm = "text"
	usesRef      schema.RefForm = "uses"
)

// draftRef is a Ref whose source has no number yet.
type draftRef struct {
	schema.Ref
	source *source
}

// span makes a Ref over the tokens from one index up to another.
func (b *binding) span(form schema.RefForm, from, to int, target schema.ID) schema.Ref {
	return schema.Ref{Form: form, At: b.Get(from).At, Len: len(b.Cut(from, to)), Target: target}
}

func (b *binding) refer(form schema.RefForm, from, to int, target schema.ID) {
	b.add(b.span(form, from, to, target), nil)
}

// insert marks the place after a token.
func (b *binding) insert(form schema.RefForm, after int, target schema.ID, text string) {
	b.add(schema.Ref{Form: form, At: b.Get(after).End(), Target: target, Text: text}, nil)
}

func (b *binding) replace(from, to int, text string) {
	ref := b.span(textRef, from, to, 0)
	ref.Text = text
	b.add(ref, nil)
}

// yield marks a name that is rendered as other text if something else comes to have that name.
func (b *binding) yield(at int, text string) {
	ref := b.span(yieldingRef, at, at+1, 0)
	ref.Text = text
	b.add(ref, nil)
}

func (b *binding) add(ref schema.Ref, s *source) {
	b.refs = append(b.refs, draftRef{ref, s})
}

// depend records a dependency that no name in the text shows.
func (b *binding) depend(id schema.ID) {
	if ref := (draftRef{Ref: schema.Ref{Form: usesRef, Target: id}}); !slices.Contains(b.refs, ref) {
		b.refs = append(b.refs, ref)
	}
}

// referToSchema binds the schema in the name of something that is not an element, as an extension's function.
func (b *binding) referToSchema(i int) {
	if names := b.Names(i); len(names) == 2 {
		if home := b.Catalog.FindSchema(names[0]); home != nil {
			b.refer(nameRef, i, i+1, home.ID)
		}
	}
}

// referToOperatorSchemas binds the schema in each OPERATOR(schema.+), wherever the grammar has it, and in a class's OPERATOR 1 schema.+.
func (b *binding) referToOperatorSchemas() {
	for i := range b.List {
		if b.List[i].Is("operator") && (b.Get(i+1).Is("(") || b.Get(i+1).Kind == syntax.NumberToken) && b.Get(i+3).Is(".") && !b.Get(i+4).IsName() {
			if home := b.Catalog.FindSchema(b.Get(i + 2).Name()); home != nil {
				b.refer(nameRef, i+2, i+3, home.ID)
			}
		}
	}
}

// finishRefs orders the refs and numbers the sources. Sources are left out unless rendering needs them.
func (b *binding) finishRefs() []schema.Ref {
	if len(b.refs) == 0 {
		return nil
	}
	if b.needsSources() {
		for _, s := range b.sources {
			b.addSource(s)
		}
	}
	for _, ref := range b.late {
		b.add(ref, nil)
	}
	slices.SortStableFunc(b.refs, func(x, y draftRef) int { return cmp.Compare(x.At, y.At) })
	numbers := map[*source]string{}
	for _, r := range b.refs {
		if r.Form == sourceRef {
			numbers[r.source] = strconv.Itoa(len(numbers) + 1)
		}
	}
	refs := make([]schema.Ref, len(b.refs))
	for i, r := range b.refs {
		if r.source != nil && r.Form != sourceRef && (r.Form != columnRef || len(r.source.keeps) > 0) {
			r.Text = numbers[r.source] + r.Text
		}
		refs[i] = r.Ref
	}
	return refs
}

func (b *binding) needsSources() bool {
	return b.code != nil || slices.ContainsFunc(b.refs, func(r draftRef) bool { return r.source != nil && r.Form != columnRef || r.Form == yieldingRef }) ||
		slices.ContainsFunc(b.sources, func(s *source) bool {
			// A relation without an alias may be renamed to the name of another source.
			return s.hasColumnList() || s.unaliased && len(b.sources) > 1
		})
}

func (b *binding) addSource(s *source) {
	ref := schema.Ref{Form: sourceRef, At: s.listAt, Len: s.listLen, Target: s.relation}
	if s.implied {
		ref.Target = 0
	}
	if !s.unaliased {
		ref.Text = s.name
	}
	b.add(ref, s)
	for _, keep := range s.keeps {
		keep.At = ref.At + ref.Len
		b.add(keep, nil)
	}
}
