package ingest

import (
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/text"
)

var (
	envsubSwitch = text.Pattern(`(?i)^--\s*\+goose\s+envsub\s+(on|off)\b`)
	// substitution matches a variable, or an escape that goose turns into one dollar sign.
	substitution = text.Pattern(`\$\{[^}]*\}?|\$[\pL_]\w*|\$\$|\\\$`)
)

// refuseSubstitutions refuses text that goose would fill in from its environment. Like goose it goes by lines,
// so the annotation counts inside a function's body too.
func refuseSubstitutions(source Source) error {
	if !strings.Contains(source.Text, "+goose") {
		return nil
	}
	on, number := false, 0
	for line := range strings.Lines(source.Text) {
		number++
		line = strings.TrimSpace(line)
		if match := envsubSwitch().FindStringSubmatch(line); match != nil {
			on = strings.EqualFold(match[1], "on")
		}
		if !on || strings.HasPrefix(line, "--") {
			continue
		}
		if found := substitution().FindString(line); found != "" {
			return diag.Refuse(Unsupported, "goose would replace %s here, under ENVSUB ON, and an oplog holds one text for every database", found).
				At(diag.Place{File: source.Name, Line: number, Text: line}).
				WithHint("write the value in and take the annotation out, or import the database that the migrations built")
		}
	}
	return nil
}
