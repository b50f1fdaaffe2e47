package syntax

import (
	"strings"

	"example.com/retrofit/core/base/text"
)

// WithLineFeeds converts a script that was saved with CRLF back to LF, inside quotes too. It decides for each
// statement by the line end that follows it. If that is LF, a CRLF within the statement did not come from an editor or
// git, and stays, as in a dump of rows or functions that contain one. Lines that end in CR alone get line feeds too.
func WithLineFeeds(script string) string {
	returns := strings.Count(script, "\r")
	if returns == 0 {
		return script
	}
	crlfs := strings.Count(script, "\r\n")
	if returns > crlfs {
		script = withoutLoneReturns(script)
	}
	if crlfs == 0 {
		return script
	}
	if crlfs == strings.Count(script, "\n") {
		return strings.ReplaceAll(script, "\r\n", "\n")
	}
	var out strings.Builder
	out.Grow(len(script))
	done, lineFeed := 0, -1
	for stmt, err := range Statements(script) {
		if err != nil {
			break // whoever parses the script reports it
		}
		if lineFeed < stmt.End-1 {
			lineFeed = stmt.End - 1 + strings.IndexByte(script[stmt.End-1:], '\n')
		}
		if lineFeed < stmt.End-1 { // the last line has no line end, so use the one before the statement
			lineFeed = strings.LastIndexByte(script[:stmt.At], '\n')
		}
		if lineFeed < 1 || script[lineFeed-1] != '\r' {
			out.WriteString(strings.ReplaceAll(script[done:stmt.At], "\r\n", "\n"))
			out.WriteString(script[stmt.At:stmt.End])
			done = stmt.End
		}
	}
	out.WriteString(strings.ReplaceAll(script[done:], "\r\n", "\n"))
	return out.String()
}

// withoutLoneReturns turns each CR that no LF follows into an LF. In quotes it is data, unless the script's own lines end so.
func withoutLoneReturns(script string) string {
	out, found := []byte(script), false
	convert := func(from, to int) {
		for i := from; i < to; i++ {
			if out[i] == '\r' && (i+1 == len(out) || script[i+1] != '\n') {
				out[i], found = '\n', true
			}
		}
	}
	done := 0
	for stmt, err := range Statements(script) {
		if err != nil {
			break
		}
		convert(done, stmt.At)
		done = stmt.At
		for t := range Scan(stmt.Text) {
			convert(done, stmt.At+t.At)
			done = stmt.At + t.End()
		}
		if stmt.Rows != "" {
			done = stmt.End
		}
	}
	convert(done, len(script))
	if found && text.EndsLinesInCR(script) {
		convert(0, len(script))
	}
	return string(out)
}
