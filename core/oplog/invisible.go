package oplog

import (
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// invisibleCause refuses text that does not parse for a reason that an editor does not show, and returns nil if there is none.
func invisibleCause(content string) *diag.Refusal {
	if text.EndsLinesInCR(content) {
		return diag.Refuse(CodeMalformed, "lines end in a carriage return (U+000D) alone here").WithHint("save the file with LF or CRLF line ends")
	}
	unquoted, _, _ := strings.Cut(content, `"`)
	if at, name := text.Invisible(unquoted); at >= 0 {
		return diag.Refuse(CodeMalformed, "this holds %s", name).WithHint("put a plain space in its place")
	}
	return nil
}

func firstLine(content string) string {
	line, _, _ := strings.Cut(content, "\r")
	return line
}
