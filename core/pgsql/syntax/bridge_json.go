package syntax

import (
	"slices"
	"strings"
)

// IsSQLJSON reports whether a function has the SQL/JSON syntax that the parser lacks.
func IsSQLJSON(name string) bool {
	return strings.HasPrefix(name, "json") &&
		slices.Contains([]string{"json", "json_scalar", "json_table", "json_value", "json_query", "json_exists", "json_serialize"}, name)
}

// startsOperand reports whether what follows a token is part of an expression, as false is in DEFAULT false ON EMPTY.
func startsOperand(before Token) bool {
	return before.Kind == OperatorToken || before.IsAny("default", "is", "not", "and", "or", "from", "::", ".")
}

// JSONOptions returns the runs of tokens in an SQL/JSON call that are not its expressions.
func JSONOptions(ts Tokens, open int) [][2]int {
	var options [][2]int
	for i := open + 1; ; {
		start := ts.Until(i, "passing", "returning", "as", "format", "columns", "with", "without", "keep", "omit",
			"default", "on", "error", "null", "true", "false", "unknown", "empty")
		word := ts.Get(start)
		switch {
		case word.Kind != WordToken:
			return options
		case word.IsAny("error", "null", "true", "false", "unknown") && (!ts.Get(start+1).Is("on") || startsOperand(ts.Get(start-1))),
			word.IsAny("empty", "keep", "omit", "format", "columns") && (start == i || ts.Get(start-1).IsAny(".", ",")):
			i = start + 1
			continue
		case word.IsAny("passing", "default"):
			i = start + 1
		default:
			i = ts.Until(start+1, "passing", "default", ",")
			if ts.Get(i).IsAny("passing", "default") {
				i++
			}
		}
		options = append(options, [2]int{start, i})
	}
}
