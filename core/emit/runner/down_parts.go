package runner

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

// A home-made runner may split a file at any comment. These patterns find the comments that seem to start a down part.
var (
	// downMark is a comment that starts a down part for some runner, and looseDownMark one that may.
	downMark      = text.Pattern(`(?i)^(--|#)[\s-]*(\+\w+\s+down\b|migrate:\s*down\b|down\s+migration\b|!downs\b|//\s*@undo\b|rambler\s+down\b|down\.sql\s+--|create above / drop below)`)
	looseDownMark = text.Pattern(`(?i)^(--|/\*)\W*((migrate|migration|goose|begin|start)\W+|\w+[:.@]\s*)?(down|undo|rollback|revert|reverse|downgrade|backwards?)(\W+(migration|script|section|sql))?\W*$`)
	// downHeading may go on with other words, as in "DOWN: remove the column".
	downHeading = text.Pattern(`(?i)^(--|/\*)[\W\d]*(to\s+)?(down|undo|rollback|revert|downgrade)(\s+(migration|script|section|sql)\b|\s*[:(]|\s+[-–—]|\W*$)`)
	upHeading   = text.Pattern(`(?i)^(--|/\*)[\W\d]*(up|upgrade|forwards?|apply|do)(\s+(migration|script|section|sql)\b|\s*[:(]|\s+[-–—]|\W*$)`)
	saysDown    = text.Pattern(`(?i)\bdown(grade)?\b`)
	// commentedSQL is in a comment that only tells the reader how to undo a change.
	commentedSQL = text.Pattern(`(?im);\s*(\*/)?$`)
)

// refuseDownPart refuses a script in which SQL follows a comment that starts a down part, unless the layout was named.
func (s *script) refuseDownPart(layout *Layout) error {
	if s.folder.options.Runner != "" {
		return nil
	}
	for _, comment := range directives(s.Text) {
		if startsDownPart(s.Text, comment) {
			return diag.Refuse(BadFolder, "this comment seems to start a down part, which would run as well in the layout %s", layout.Name).At(s.placeAt(comment.At)).
				WithHint("if it is meant to run, say so with --runner %s; otherwise name the runner, or import the database that the migrations built", layout.Name)
		}
	}
	return nil
}

func startsDownPart(sql string, comment syntax.Token) bool {
	isSure, isLoose := downMark().MatchString(comment.Text), looseDownMark().MatchString(comment.Text)
	if !isSure && (isLoose || downHeading().MatchString(comment.Text)) && headsLaterPart(sql, comment) {
		// A down part need not drop anything: it may put back a column, a type or a view's old query.
		saysSo := saysDown().MatchString(comment.Text)
		isSure = isLoose && saysSo || (isLoose || saysSo) && hasUpHeading(sql[:comment.At])
		isLoose = true
	}
	if !isSure && (!isLoose || isInParentheses(sql[:comment.At])) {
		return false
	}
	for next, err := range syntax.Statements(sql[comment.End():]) {
		ts := syntax.Tokenize(next.Text)
		if err != nil || !ts.Get(0).IsAny("begin", "start", "set", "commit", "end") {
			return err != nil || isSure || ts.Until(0, "drop", "delete", "rename", "revoke") < ts.Len()
		}
	}
	return false
}

// headsLaterPart reports whether a comment has a line of its own after a whole statement, and is not a note with the SQL commented out.
func headsLaterPart(sql string, comment syntax.Token) bool {
	before := sql[:comment.At]
	if strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]) != "" {
		return false
	}
	code := slices.DeleteFunc(scriptTokens(before), isComment)
	if len(code) == 0 || code[len(code)-1].Text != ";" {
		return false
	}
	for t := range syntax.Scan(sql[comment.At:]) {
		if !isComment(t) {
			break
		}
		if commentedSQL().MatchString(t.Text) {
			return false
		}
	}
	return true
}

func isInParentheses(before string) bool {
	depth := 0
	for _, t := range scriptTokens(before) {
		switch t.Text {
		case "(":
			depth++
		case ")":
			depth--
		}
	}
	return depth > 0
}

func hasUpHeading(sql string) bool {
	return slices.ContainsFunc(scriptTokens(sql), func(t syntax.Token) bool { return isComment(t) && upHeading().MatchString(t.Text) })
}

func isComment(t syntax.Token) bool { return t.Kind == syntax.CommentToken }
