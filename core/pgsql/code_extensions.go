package pgsql

import (
	"slices"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// memberRef is the schema and dot before an extension's function or type, or their place. Only code has it, so no oplog does.
const memberRef schema.RefForm = "member"

// extensionWith returns the one of some extensions in which code finds a name at a token. If it finds none, they are what it lacks.
func (b *binding) extensionWith(extensions, names []string, token int) *schema.Element {
	if b.code == nil || extensions == nil {
		return nil
	}
	e := b.findExtension(extensions, names)
	if e == nil {
		b.lacks(token, false, extensions...)
	}
	return e
}

func (b *binding) findExtension(extensions, names []string) *schema.Element {
	anywhere := len(names) == 1 && !b.code.reader.Site.PathIsSet
	for _, name := range extensions {
		if e := b.Catalog.Extension(name); e != nil && (anywhere || slices.Contains(b.path(names), b.Catalog.ExtensionHome(e))) {
			return e
		}
	}
	return nil
}

// referToMember binds a function or a type at a token to the extension that has it, and reports whether there is one.
func (b *binding) referToMember(kind string, names []string, name string, token int) bool {
	if b.code == nil {
		return false
	}
	e := b.extensionWith(typing.ExtensionsWith(kind, name), names, token)
	if e != nil {
		at := b.Get(token).At
		b.add(schema.Ref{Form: memberRef, At: at, Len: b.Get(b.NameEnd(token)-1).At - at, Target: e.ID}, nil)
	}
	return e != nil
}

// dependOnOperator records the extension that has an operator. A schema would change its precedence, so it gets none.
func (b *binding) dependOnOperator(names []string, operator *typing.Signature) {
	if b.code == nil {
		return
	}
	var extensions []string
	if slices.Equal(operator.Params, []typing.Type{typing.Text, typing.Text}) {
		extensions = typing.ExtensionsWith("operator", last(names))
	} else if at := slices.IndexFunc(operator.Params, func(t typing.Type) bool { return typing.IsExtensionType(t.Base) }); at >= 0 {
		extensions = typing.ExtensionsWith("type", operator.Params[at].Base)
	}
	if e := b.extensionWith(extensions, names, 0); e != nil {
		b.depend(e.ID)
	}
}

// memberSchema writes a memberRef, by the rule for an element's name.
func (r *renderer) memberSchema(ref schema.Ref) string {
	home := r.ExtensionHome(r.Last(ref.Target))
	hasMoved := home != r.code.then.ExtensionHome(r.code.then.Last(ref.Target))
	if ref.Len > 0 || hasMoved && (r.code.isGuess || !slices.Contains(r.code.path, home)) {
		return Ident(home) + "."
	}
	return ""
}
