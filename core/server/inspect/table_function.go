package inspect

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

var (
	// tableFunctionAlias finds, in a rule's stored tree, the alias of each XMLTABLE and JSON_TABLE with its column names.
	tableFunctionAlias = text.Pattern(`:alias \{ALIAS :aliasname ((?:\\.|\S)+) :colnames ((?:\\.|[^}])*)\} :eref \{ALIAS (?:\\.|[^}])*\} :rtekind 4 `)
	storedName         = text.Pattern(`"((?:\\.|[^ )])*)"`)
	storedEscape       = text.Pattern(`\\(.)`)
	numberedAlias      = text.Pattern(`_\d+$`)
)

// withColumnAliases repairs a view's definition. PostgreSQL prints the names that an alias gives to the columns
// of an XMLTABLE or a JSON_TABLE where they are used, and not in the alias.
func withColumnAliases(definition, tree string) string {
	aliases := tableFunctionAlias().FindAllStringSubmatch(tree, -1)
	unescaped := func(name string) string { return storedEscape().ReplaceAllString(name, "$1") }
	var repaired strings.Builder
	ts, done := syntax.Tokenize(definition), 0
	for i, t := range ts.List {
		if !ts.Get(i-1).Is(")") || !t.IsName() || ts.Get(i+1).Is("(") || !followsTableFunction(ts, i) {
			continue
		}
		at := slices.IndexFunc(aliases, func(match []string) bool {
			return unescaped(match[1]) == t.Name() || unescaped(match[1]) == numberedAlias().ReplaceAllString(t.Name(), "")
		})
		if at < 0 {
			continue
		}
		var names []string
		for _, match := range storedName().FindAllStringSubmatch(aliases[at][2], -1) {
			names = append(names, pgsql.Ident(unescaped(match[1])))
		}
		aliases = slices.Delete(aliases, at, at+1)
		if names != nil {
			repaired.WriteString(definition[done:t.End()] + "(" + strings.Join(names, ", ") + ")")
			done = t.End()
		}
	}
	return repaired.String() + definition[done:]
}

func followsTableFunction(ts syntax.Tokens, at int) bool {
	for i := range at {
		if ts.Get(i).IsAny("xmltable", "json_table") && ts.Get(i+1).Is("(") && ts.Next(i+1) == at {
			return true
		}
	}
	return false
}
