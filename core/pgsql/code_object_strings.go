package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// The value of an object identifier type may name an extension's member, and that of a regprocedure the types of its arguments.
// Code reads it anew each time, so those names are bound where they stand in the string.

// extensionsNamed lists the extensions that have the object which the value of an object identifier type starts with.
func extensionsNamed(names []string, base string) []string {
	switch name := last(names); {
	case len(names) > 1 && names[0] == "pg_catalog":
	case base == "regtype":
		return typing.ExtensionsWith("type", name)
	case base == "regdictionary" && name == "unaccent":
		return []string{name}
	case base == "regproc", base == "regprocedure":
		if len(names) > 1 || !slices.ContainsFunc(typing.Functions(name), func(s typing.Signature) bool { return !s.Extension }) {
			return typing.ExtensionsWith("function", name)
		}
	}
	return nil
}

// namesMember reports whether the value of an object identifier type stands for a member of one of the catalog's extensions.
func (b *binding) namesMember(value, base string) bool {
	names := syntax.Tokenize(value).Names(0)
	return b.findExtension(extensionsNamed(names, base), names) != nil
}

// referInString binds the names in a constant of code, where one ref over all of it would miss some.
// found are the elements that it may stand for. It returns the element or extension that it names, or 0 if it has bound nothing.
func (b *binding) referInString(t *term, base string, found []*schema.Element) schema.ID {
	token, ts := b.Get(t.token), syntax.Tokenize(t.detail)
	start := strings.Index(token.Text, t.detail)
	if b.code == nil || token.Kind != syntax.StringToken || start < 1 || !ts.Get(0).IsName() {
		return 0
	}
	refs := b.nameInString(ts, 0, base, found, t.token)
	if refs == nil {
		return 0
	}
	if open := ts.NameEnd(0); base == "regprocedure" && ts.Get(open).Is("(") {
		for _, item := range ts.Items(open+1, ts.Next(open)-1) {
			refs = append(refs, b.nameInString(ts, item[0], "regtype", b.findObjects(ts.Cut(item[0], item[1]), "regtype"), t.token)...)
		}
	}
	if len(refs) == 1 && refs[0].Form == nameRef {
		return 0
	}
	if b.take(t.token) {
		// The ref on the opening quote says that the string is bound.
		b.add(schema.Ref{Form: textRef, At: token.At, Len: start, Text: token.Text[:start]}, nil)
		for _, ref := range refs {
			ref.At += token.At + start
			if slices.Contains(b.code.optional, token.At) {
				b.code.optional = append(b.code.optional, ref.At)
			}
			b.add(ref, nil)
		}
	}
	return refs[0].Target
}

// nameInString returns the ref, if any, for the name that starts at an index of a string's tokens.
func (b *binding) nameInString(ts syntax.Tokens, i int, base string, found []*schema.Element, token int) []schema.Ref {
	names, at := ts.Names(i), ts.Get(i).At
	if len(names) == 0 || len(names) == 1 && base == "regtype" && isCoreType(names[0]) {
		return nil
	}
	if len(found) > 0 {
		return []schema.Ref{{Form: nameRef, At: at, Len: len(ts.Cut(i, ts.NameEnd(i))), Target: found[0].ID}}
	}
	if e := b.extensionWith(extensionsNamed(names, base), names, token); e != nil {
		return []schema.Ref{{Form: memberRef, At: at, Len: ts.Get(ts.NameEnd(i)-1).At - at, Target: e.ID}}
	}
	if base == "regtype" && i > 0 {
		b.mayLack(token, last(names))
	}
	return nil
}
