package pgsql

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// namesAmong binds the names of routines, types and relations that no ref covers yet.
func (b *binding) namesAmong(from, to int) {
	for i := from; i < to; i++ {
		covered := func(r draftRef) bool { return r.At <= b.Get(i).At && b.Get(i).At < r.At+r.Len }
		if !b.Get(i).IsName() || b.Get(i-1).Is(".") || b.claimed[i] || slices.ContainsFunc(b.refs, covered) {
			continue
		}
		if e := b.elementAt(i); e != nil {
			b.refer(nameRef, i, b.NameEnd(i), e.ID)
			continue
		}
		b.referToSchema(i)
		if b.Get(i-1).IsAny("=", "server", "wrapper", "with", "family", ",") {
			for _, other := range b.findAll(b.Names(i), schema.KindVerbatim) {
				b.depend(other.ID)
			}
		}
	}
}

// elementAt guesses from the words around a name what kind of element it is, and finds that.
func (b *binding) elementAt(i int) *schema.Element {
	names, before, after := b.Names(i), b.Get(i-1), b.Get(b.NameEnd(i))
	option := ""
	if before.Is("=") {
		option = b.Get(i - 2).Name()
	}
	switch {
	case after.Is("=") || len(names) == 1 && b.Get(i).Kind == syntax.WordToken && !syntax.IsUnreserved(names[0]):
		return nil
	case option != "" && !strings.HasSuffix(option, "type") && !strings.HasSuffix(option, "arg") && option != "like" && option != "element",
		before.IsAny("function", "procedure", "handler", "validator", "from"), after.Is("(") && (before.Kind == syntax.NumberToken || before.Is(")")):
		return b.routineAt(i)
	case len(names) == 1 && (typing.IsBuiltin(schema.Type{Text: b.Get(i).Text}.Parts().Base) ||
		before.IsAny("(", ",") && after.IsName() && !after.Is("as") || !before.IsAny("(", ",", "=", "on", "as", "of", "type", "for", "storage") && !after.IsAny(",", ")")):
		return nil
	}
	return b.find(names, schema.TypeNames)
}

// routineAt finds the routine that is named at a token, and depends on any others that it may be.
func (b *binding) routineAt(i int) *schema.Element {
	found := b.findRoutines(b.Tokens, i)
	if len(found) == 0 {
		return nil
	}
	for _, overload := range found[1:] {
		b.depend(overload.ID)
	}
	return found[0]
}

// wordsOf is the form of tokens that are not understood: their normalized words, with elements for names. The options
// in a definition's last parentheses are sorted.
func (b *binding) wordsOf(from, to int, definition bool) *term {
	open := from
	for b.Next(open) < to {
		open = b.Next(open)
	}
	if definition && b.Get(open).Is("(") {
		t, items := b.wordsOf(from, open, false), b.Items(open+1, to-1)
		var options []*term
		for _, item := range items {
			if option := b.wordsOf(item[0], item[1], false); len(option.args) > 0 && !b.Match(item[0], "provider", "=", "libc") {
				options = append(options, option)
			}
		}
		slices.SortStableFunc(options, func(x, y *term) int { return strings.Compare(x.args[0].detail, y.args[0].detail) })
		t.args = append(t.args, options...)
		return t
	}
	t := newTerm("words")
	for i := from; i < to; {
		word, next := b.wordAt(i)
		if word != nil {
			t.args = append(t.args, word)
		}
		i = next
	}
	return t
}

// repeatsClassType reports whether a token opens the (type, type) of an operator class's member, where both are the class's own.
func (b *binding) repeatsClassType(i int) bool {
	afterNumber, afterOperator := b.Get(i-1).Kind == syntax.NumberToken, !b.Get(i-1).IsName() && !b.Get(i-1).Is(")")
	if !b.Get(i).Is("(") || !b.Match(0, "create", "operator", "class") || !afterNumber && !afterOperator {
		return false
	}
	rendered := func(at int) string {
		word, _ := b.wordAt(at)
		return fmt.Sprint(word.id, word.detail)
	}
	own, items := rendered(b.Find(0, "for", "type")+2), b.Items(i+1, b.Next(i)-1)
	return len(items) == 2 && rendered(items[0][0]) == own && rendered(items[1][0]) == own
}

func (b *binding) wordAt(i int) (*term, int) {
	token, word := b.Get(i), newTerm("word")
	switch {
	case b.Match(i, "or", "replace"):
		return nil, i + 2
	case b.Match(i, "if", "not", "exists"):
		return nil, i + 3
	case b.Match(i-2, "foreign", "table", "only"):
		return nil, i + 1
	case b.Match(i-1, "grant", "all", "on", "foreign"): // a server or a wrapper has no other privilege
		return word.with("usage"), i + 1
	case b.repeatsClassType(i):
		return nil, b.Next(i)
	case b.Match(i-1, "=", "operator", "("):
		return word.with(b.Get(b.Next(i+1) - 2).Text), b.Next(i + 1)
	case token.IsName() && b.Get(i+1).Is(".") && !b.Get(i+2).IsName():
		return nil, i + 2 // an operator's schema
	case token.IsName():
		if at := slices.IndexFunc(b.refs, func(r draftRef) bool { return r.At == token.At && r.Len == len(b.Cut(i, b.NameEnd(i))) }); at >= 0 {
			word.id = b.refs[at].Target
			return word, b.NameEnd(i)
		}
		if parts := (schema.Type{Text: b.Words(i, b.TypeEnd(i))}).Parts(); typing.IsBuiltin(parts.Base) {
			return word.with(fmt.Sprint(parts)), b.TypeEnd(i)
		}
		if token.Is("procedure") {
			return word.with("function"), i + 1
		}
		return word.with(last(b.Names(i))), b.NameEnd(i)
	}
	return word.with(strings.Trim(token.Text, "'")), i + 1
}
