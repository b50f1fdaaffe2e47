package source

import (
	"maps"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

// values returns psql's variables: those of --var, as the source has changed them so far.
func (r *Reader) values() runner.Vars {
	if r.variables == nil {
		r.variables = runner.Vars{}
		maps.Copy(r.variables, r.Options.Vars)
	}
	return r.variables
}

// interpolate replaces :name, :'name' and :"name" outside quotes, as psql does. One that has no value stays.
func (r *Reader) interpolate(sql string) string {
	if len(r.values()) == 0 || !strings.Contains(sql, ":") {
		return sql
	}
	var filled strings.Builder
	ts, done := syntax.Tokenize(sql), 0
	for i, colon := range ts.List {
		name := ts.Get(i + 1)
		value, given := r.variables[strings.Trim(name.Text, `'"`)]
		if !colon.Is(":") || name.At != colon.End() || !given {
			continue
		}
		switch name.Kind {
		case syntax.StringToken:
			value = pgsql.Literal(value)
		case syntax.QuotedToken:
			value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
		}
		filled.WriteString(sql[done:colon.At] + value)
		done = name.End()
	}
	return filled.String() + sql[done:]
}

// setArgument matches one part of the value of a \set.
var setArgument = text.Pattern(`'(?:[^'\\]|''|\\.)*'|:'\w+'|:"\w+"|"[^"]*"|:\w+|[^\s'":]+|:`)

var setEscapes = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`, `\n`, "\n", `\t`, "\t")

// follow handles psql's \set and \unset.
func (r *Reader) follow(stmt syntax.Stmt) {
	if !stmt.Meta {
		return
	}
	words := append(strings.Fields(stmt.Text), "")
	switch {
	case words[0] == `\unset`:
		delete(r.values(), words[1])
	case words[0] != `\set` || words[1] == "":
	case strings.Contains(stmt.Text, "`"):
		// The shell would give the value, so only --var can.
		delete(r.values(), words[1])
		if value, given := r.Options.Vars[words[1]]; given {
			r.variables[words[1]] = value
		}
	default:
		_, arguments, _ := strings.Cut(stmt.Text[len(words[0]):], words[1])
		var value strings.Builder
		for _, part := range setArgument().FindAllString(arguments, -1) {
			if part[0] == '\'' {
				value.WriteString(setEscapes.Replace(part[1 : len(part)-1]))
			} else {
				value.WriteString(r.interpolate(part))
			}
		}
		r.values()[words[1]] = value.String()
	}
}
