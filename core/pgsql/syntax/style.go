package syntax

import "strings"

// Style is how a token is highlighted.
type Style uint8

// The styles.
const (
	PlainStyle Style = iota
	KeywordStyle
	StringStyle
	NumberStyle
	CommentStyle
)

// Style returns the token's class for highlighting. Keywords that often name columns, such as
// name and key, count as keywords only in capitals.
func (t Token) Style() Style {
	switch t.Kind {
	case StringToken, UnclosedToken:
		return StringStyle
	case NumberToken:
		return NumberStyle
	case CommentToken:
		return CommentStyle
	case WordToken:
		if class := keywords()[Fold(t.Text)]; class > unreserved || class == unreserved && t.Text == strings.ToUpper(t.Text) {
			return KeywordStyle
		}
	}
	return PlainStyle
}
