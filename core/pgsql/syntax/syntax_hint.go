package syntax

import (
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// Placeholder is the code for SQL that some program was to fill in.
const Placeholder diag.Code = "import-placeholder"

// Unfilled refuses a placeholder that has no value.
func Unfilled(written, name string) *diag.Refusal {
	return diag.Refuse(Placeholder, "%s is a placeholder, and has no value", written).WithHint("give it one with --var %s=VALUE", name)
}

var (
	psqlVariable = text.Pattern(`^:(?:([\pL_]\w*)|'(\w+)'|"(\w+)")`)
	templateTag  = text.Pattern(`^(\{\{|\{%|<%|\$\{|\$\(|%\(|%\w+%|%(\[\d+\]|\d+\$)?[sILv]\b|\$[A-Za-z_]\w*|\{\w+\}|@\w+@|#\w+#)`)
	otherDialect = text.Pattern("(?i)^(`|auto_increment\\b|autoincrement\\b|engine\\s*=|unsigned\\b|pragma\\b|delimiter\\b|\\[\\w+\\]|go\\s*(\\n|$))")
)

// explainSyntax looks for the cause of a syntax error at an offset in text that is not PostgreSQL's SQL: a
// placeholder, or another database's syntax. It returns nil if it finds none.
func explainSyntax(sql string, at int, refusal *diag.Refusal) *Error {
	// The parser may stop a token or two after the start of a placeholder.
	ts := Tokenize(sql)
	for i := ts.Index(int32(at)); i >= max(ts.Index(int32(at))-2, 0); i-- {
		start := ts.Get(i).At
		if ts.Get(i).Kind == StringToken || ts.Get(i).Kind == UnclosedToken {
			continue // it may start with a dollar sign
		}
		if match := psqlVariable().FindStringSubmatch(sql[start:]); match != nil {
			return &Error{Unfilled(match[0], match[1]+match[2]+match[3]), start}
		}
		if tag := templateTag().FindString(sql[start:]); tag != "" {
			return &Error{diag.Refuse(Placeholder, "%s starts a part of a template, which is not filled in", tag).
				WithHint("--var fills in ${name}, :name and {{ .name }}; for another template, import what it gives, or the database that it built"), start}
		}
	}
	for _, start := range []int{at, ts.Get(max(ts.Index(int32(at))-1, 0)).At} {
		if otherDialect().MatchString(sql[start:]) {
			return &Error{refusal.WithHint("this looks like the SQL of another database: leave the file out with --exclude, or write it for PostgreSQL"), at}
		}
	}
	return nil
}

// invisibleIn refuses a character outside quotes that looks like a space, or like nothing, and that SQL reads as a letter.
func invisibleIn(sql string) *Error {
	if at, _ := text.Invisible(sql); at < 0 {
		return nil
	}
	for t := range Scan(sql) {
		if at, name := text.Invisible(t.Text); at >= 0 && (t.Kind == WordToken || t.Kind == NumberToken) {
			return &Error{diag.Refuse(SyntaxError, "this line holds %s, which SQL reads as a letter", name).
				WithHint("put a plain space in its place; in a name that is meant to have it, use double quotes"), t.At + at}
		}
	}
	return nil
}

// CheckBody refuses an invisible character in a part of the statement that is code in quotes, as a function's body is.
func (s *Stmt) CheckBody(body string) error {
	if f := invisibleIn(body); f != nil {
		return f.At(s.PlaceAt(max(strings.Index(s.Text, body), 0) + f.Offset))
	}
	return nil
}
