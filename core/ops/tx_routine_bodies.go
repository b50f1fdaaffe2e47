package ops

import (
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/schema"
)

// NameInBody is the code of the warning that a function's body mentions a name that has changed.
const NameInBody diag.Code = "name-in-function-body"

// warnOfBodies names the functions whose bodies, which are only strings to PostgreSQL, mention an element.
func (w *Script) warnOfBodies(e *schema.Element) {
	var users []string
	for _, home := range w.Children(0, schema.KindSchema) {
		for _, routine := range w.Children(home.ID, schema.AnyRoutine) {
			if routine.ID != e.ID && holdsWord(routine.Routine().Body, e.Name) {
				users = append(users, routine.Name)
			}
		}
	}
	if len(users) > 0 {
		w.advisories = append(w.advisories,
			diag.Warn(NameInBody, "%s is mentioned in the body of %s, which does not follow a rename", e.Name, strings.Join(users, ", ")).
				WithHint("where it means %s, change the body with op add ReplaceFunction", w.Describe(e)))
	}
}

func holdsWord(text, word string) bool {
	text, word = strings.ToLower(text), strings.ToLower(word)
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && (text[at] == '_' || text[at] >= 0x80 || text[at] >= '0' && text[at] <= '9' || text[at] >= 'a' && text[at] <= 'z')
	}
	for from := 0; word != ""; from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		from += at
		if !inWord(from-1) && !inWord(from+len(word)) {
			return true
		}
	}
	return false
}
