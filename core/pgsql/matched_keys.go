package pgsql

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// MatchedKey is what PostgreSQL compares of an index's key when it looks for a partition's copy of that index.
// The sort order and the operator class's options are no part of it.
type MatchedKey struct {
	Column     schema.ID
	Expression string
	// Collation and Family are empty for the column's own.
	Collation, Family string
}

// MatchedKeys returns those of an index, a primary key or a unique constraint. It only scans, so replay may call it.
func MatchedKeys(c *schema.Catalog, e *schema.Element) (keys []MatchedKey) {
	if key := e.Key(); key != nil {
		for _, column := range key.Columns {
			keys = append(keys, MatchedKey{Column: column})
		}
		return keys
	}
	written := e.Index().Keys
	ts := syntax.Tokenize(Render(c, written))
	for i, item := range ts.Items(0, ts.Len()) {
		var output schema.Output
		if i < len(written.Outputs) {
			output = written.Outputs[i]
		}
		keys = append(keys, matchedKey(c, ts, item[0], item[1], output))
	}
	return keys
}

func matchedKey(c *schema.Catalog, ts syntax.Tokens, from, to int, output schema.Output) MatchedKey {
	key, at := MatchedKey{Column: output.Source}, expressionEnd(ts, from)
	end := at
	for ts.Get(from).Is("(") && ts.Next(from) == end {
		from, end = from+1, end-1
	}
	// A column's collation may be inside the parentheses.
	if inside := ts.Until(from, "collate"); key.Column != 0 && inside < end {
		key.Collation = last(ts.Names(inside + 1))
	}
	for i := from; key.Column == 0 && i < end; i++ {
		if token := ts.Get(i); token.Kind == syntax.StringToken {
			key.Expression += ts.Cut(i, i+1) + " "
		} else {
			key.Expression += token.Name() + " "
		}
	}
	if ts.Get(at).Is("collate") {
		key.Collation, at = last(ts.Names(at+1)), ts.NameEnd(at+1)
	}
	if key.Column != 0 && key.Collation != "" {
		if own := cmp.Or(c.Last(key.Column).Column().Collation, `"default"`); key.Collation == last(syntax.Tokenize(own).Names(0)) {
			key.Collation = ""
		}
	}
	if at < to && !ts.Get(at).IsAny("asc", "desc", "nulls") {
		if class := last(ts.Names(at)); !(typing.Rules{Catalog: c}).IsDefaultClass(class, typing.Of(c.OutputType(output))) {
			// The classes for varchar are in the families of those for text.
			key.Family = strings.Replace(class, "varchar_", "text_", 1)
		}
	}
	if key.Family == "text_ops" {
		key.Family = ""
	}
	return key
}

// KeysSpelledAs returns an index's keys with each expression in the words that other keys have for it, so that MatchedKeys finds them equal.
func (b Binder) KeysSpelledAs(table schema.ID, keys, other string) string {
	own, theirs := syntax.Tokenize(keys), syntax.Tokenize(other)
	items, wanted := own.Items(0, own.Len()), theirs.Items(0, theirs.Len())
	if len(items) != len(wanted) {
		return keys
	}
	site := Site{Clause: IndexKeys, On: table}
	for i, item := range slices.Backward(items) {
		end := expressionEnd(own, item[0])
		text := theirs.Cut(wanted[i][0], expressionEnd(theirs, wanted[i][0]))
		have, err := b.Bind(site, own.Cut(item[0], end))
		want, otherErr := b.Bind(site, text)
		if err == nil && otherErr == nil && have.PlainColumns() == nil && have.Same(want) {
			keys = keys[:own.Get(item[0]).At] + text + keys[own.Get(end-1).End():]
		}
	}
	return keys
}

// expressionEnd returns the token after the column or expression that a key starts with.
func expressionEnd(ts syntax.Tokens, at int) int {
	if !ts.Get(at).Is("(") {
		at = ts.NameEnd(at)
	}
	if ts.Get(at).Is("(") {
		at = ts.Next(at)
	}
	return at
}
