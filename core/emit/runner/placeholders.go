package runner

import (
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

// Vars are the values of placeholders, by name.
type Vars map[string]string

// folded returns the values by lower-case name, for the runners that ignore case.
func (v Vars) folded() Vars {
	lower := make(Vars, len(v))
	for name, value := range v {
		lower[strings.ToLower(name)] = value
	}
	return lower
}

var (
	dollarPlaceholder = text.Pattern(`\$\{([^{}\n]+)\}`)
	// anyPlaceholder also matches {{name}}, {{ .name }} and {{ index .Options "name" }}.
	anyPlaceholder = text.Pattern(`\$\{([^{}\n]+)\}|\{\{-?\s*(?:\.?(?:\w+\.)*([\pL_]\w*)|(?:index\s+\.\w*|env)\s+"(\w+)")\s*-?\}\}`)
)

// fill replaces the placeholders of a pattern that have a value, and refuses one that has none and is needed where it stands.
// With onlyNeeded, it leaves the others as they are.
func (s *script) fill(pattern matcher, value func(name string) (string, bool), needed func(in syntax.Token, written string) bool, onlyNeeded bool) error {
	var filled strings.Builder
	var tokens []syntax.Token
	done := 0
	for _, match := range pattern().FindAllStringSubmatchIndex(s.Text, -1) {
		written, name := s.Text[match[0]:match[1]], ""
		for group := 2; group < len(match); group += 2 {
			if match[group] >= 0 {
				name = s.Text[match[group]:match[group+1]]
			}
		}
		if strings.HasPrefix(written, "{{") && !strings.Contains(written, ".") && (name == "end" || name == "else") {
			continue // the parser stops at the tag that opens it
		}
		isNeeded := func() bool {
			if tokens == nil {
				tokens = append(scriptTokens(s.Text), syntax.Token{Kind: syntax.CommentToken, At: len(s.Text)})
			}
			for tokens[0].End() <= match[0] {
				tokens = tokens[1:]
			}
			return tokens[0].At <= match[0] && tokens[0].Kind != syntax.CommentToken && needed(tokens[0], written)
		}
		if given, known := value(name); known && (!onlyNeeded || isNeeded()) {
			filled.WriteString(s.Text[done:match[0]] + given)
			done = match[1]
		} else if isNeeded() {
			return syntax.Unfilled(written, name).At(s.placeAt(match[0]))
		}
	}
	if done > 0 {
		s.Text = filled.String() + s.Text[done:]
	}
	return nil
}

// fillEverywhere is for a runner that replaces ${name} inside quotes too. The names of values are in lower case.
func (s *script) fillEverywhere(values Vars) error {
	pattern := s.folder.placeholder
	if pattern == nil && !strings.Contains(s.Text, "${") {
		return nil
	} else if pattern == nil {
		pattern = dollarPlaceholder
	}
	value := func(name string) (string, bool) {
		found, known := values[strings.ToLower(name)]
		return found, known
	}
	return s.fill(pattern, value, func(syntax.Token, string) bool { return true }, false)
}

// fillTemplates fills in what some program must have filled in before the SQL ran. In a string, a placeholder
// with no value stays, since it may be meant as text.
func (s *script) fillTemplates(layout *Layout) error {
	if !strings.Contains(s.Text, "${") && !strings.Contains(s.Text, "{{") {
		return nil
	}
	value := func(name string) (string, bool) {
		found, known := s.folder.options.Vars[name]
		return found, known
	}
	return s.fill(anyPlaceholder, value, func(in syntax.Token, written string) bool {
		return in.Kind != syntax.StringToken && in.Kind != syntax.UnclosedToken || strings.Contains(written, "index .")
	}, layout.hasPlaceholders)
}
