package syntax

import (
	"strings"

	"example.com/retrofit/core/base/text"
)

var (
	takesPassword = text.Pattern(`(?i)\b(?:create|alter)\s+(?:role|user|group|server|subscription)\b`)
	// passwordClause matches the keyword before a constant, a format's placeholder or the end of a string.
	passwordClause = text.Pattern(`(?i)[^'\w](?:ssl)?password\s*(?:/\*.*?\*/\s*|--.*\s*)*(?:e|u&)?['%$=]|'password\s+['%$]`)
	// connectionPassword matches a connection string with its password written out.
	connectionPassword = text.Pattern(`(?i)\b(?:host|hostaddr|dbname)=[^;]*\bpassword=(?:'')?[^\s'%$]|\bpassword=[^\s'%$][^;]*\b(?:host|hostaddr|dbname)=|\bpostgres(?:ql)?://[^:/\s']*:[^\s'@%$][^\s'@]*@`)
	mayBeSecret        = text.Pattern(`(?i)['$]|password\b`)
)

// mentionsPassword spares nearly all SQL the cost of the patterns.
func mentionsPassword(sql string) bool {
	return strings.Contains(sql, "://") || strings.Contains(strings.ToLower(sql), "password")
}

// SetsPassword reports whether code, or SQL that it puts together, gives a password, wherever the value comes from.
func SetsPassword(code string) bool {
	return mentionsPassword(code) && (takesPassword().MatchString(code) && passwordClause().MatchString(code) || connectionPassword().MatchString(code))
}

// ContainsPassword reports whether code has a password's value in the place where it is used.
func ContainsPassword(code string) bool {
	if !SetsPassword(code) {
		return false
	}
	ts := Tokenize(code)
	for i, t := range ts.List {
		next := ts.Get(i + 1)
		switch {
		case t.Is("password") && next.Kind == StringToken && !strings.HasPrefix(StringValue(next), "%"):
			return true
		case t.Kind != StringToken:
		case ContainsPassword(StringValue(t)):
			return true
		case ts.Match(i-2, "format", "(") && next.Is(",") && SetsPassword(t.Text) && ts.Get(ts.Next(i-1)-2).Kind == StringToken:
			return true
		}
	}
	return connectionPassword().MatchString(code)
}

// WithoutRolePasswords cuts the PASSWORD clauses from the role statements that code runs as they are written.
// PASSWORD NULL in their place would wipe the password that a server has.
func WithoutRolePasswords(code string) string {
	var out strings.Builder
	ts, done, onRole := Tokenize(code), 0, false
	for i, t := range ts.List {
		before, next := ts.Get(i-1), ts.Get(i+1)
		switch {
		case t.IsAny("create", "alter", ";"):
			onRole = !t.Is(";") && next.IsAny("role", "user", "group") && !ts.Get(i+2).Is("mapping")
		case onRole && t.Is("password") && next.Kind == StringToken && ts.Get(i+2).Kind != StringToken:
			if before.Is("encrypted") {
				t = before
			}
			out.WriteString(code[done:t.At])
			done = next.End()
		case t.Kind != StringToken || t.Text[0] != '$' && t.Text[0] != '\'':
		case before.Is("do"), before.Is("plpgsql"), before.Is("execute") && next.Is(";"):
			if inner := WithoutRolePasswords(StringValue(t)); inner != StringValue(t) {
				out.WriteString(code[done:t.At] + Dollar(inner))
				done = t.End()
			}
		}
	}
	return out.String() + code[done:]
}

// StringValue returns the text of a string constant; one with backslash escapes keeps them.
func StringValue(t Token) string {
	if t.Text[0] == '$' {
		tag := strings.Index(t.Text[1:], "$") + 2
		return t.Text[tag : len(t.Text)-tag]
	}
	return strings.ReplaceAll(t.Text[strings.IndexByte(t.Text, '\'')+1:len(t.Text)-1], "''", "'")
}

// mayShowPassword is looser than SetsPassword, since the statement may be mistyped.
func (s *Stmt) mayShowPassword() bool {
	return mentionsPassword(s.Text) && (takesPassword().MatchString(s.Text) || connectionPassword().MatchString(s.Text) ||
		strings.Contains(strings.ToLower(s.Text), "password '"))
}

// quotable returns the part of a line that a message may quote. Any constant of the statement may be its password.
func (s *Stmt) quotable(line string) string {
	line = Excerpt(line)
	if s.mayShowPassword() {
		if at := mayBeSecret().FindStringIndex(line); at != nil {
			return strings.TrimSpace(line[:at[0]] + "…")
		}
	}
	return line
}

var nearToken = text.Pattern(`(?s) at or near "(.*)"`)

// withoutHiddenToken takes from a parser's message the token that the quoted line does not show.
func withoutHiddenToken(message, shown string) string {
	if match := nearToken().FindStringSubmatch(message); match != nil && !strings.Contains(shown, match[1]) {
		return strings.Replace(message, match[0], "", 1)
	}
	return message
}
