package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/text"
)

// Text returns the script as SQL. With no steps it is empty.
func (s *Script) Text() string {
	if len(s.Steps) == 0 {
		return ""
	}
	var out page
	size := 512
	for i := range s.Steps {
		size += len(s.Steps[i].SQL) + 2
	}
	out.Grow(size)
	out.comment(s.Title)
	out.comment("envelope: " + string(s.Envelope) + " - " + obligations[s.Envelope])
	switch s.Envelope {
	case Own:
		for _, run := range transactions(s.Steps) {
			if run[0].Alone {
				out.session(withoutTimeout(s.Settings), run)
				continue
			}
			out.WriteString("\nBEGIN;\n")
			out.set("SET LOCAL ", s.Settings)
			out.steps(run)
			out.WriteString("\nCOMMIT;\n")
		}
	case Caller:
		out.WriteString("\n")
		out.set("SET LOCAL ", s.Settings)
		out.steps(s.Steps)
		// The runner's own statements follow in the same transaction.
		out.unset("SET LOCAL ", " TO DEFAULT", s.Settings)
	case Independent:
		out.independent(s)
	}
	return out.String()
}

// StepsText returns steps as they stand in a script, with their titles and hazards, and nothing around them.
func StepsText(steps []Step) string {
	var out page
	out.steps(steps)
	return strings.TrimPrefix(out.String(), "\n")
}

type page struct{ strings.Builder }

func (p *page) comment(line string) { p.WriteString("-- " + text.EscapeLine(line) + "\n") }

func (p *page) set(verb string, settings []Setting) {
	for _, setting := range settings {
		p.WriteString(verb + setting.Name + " = " + setting.Value + ";\n")
	}
}

func (p *page) unset(before, after string, settings []Setting) {
	for i, setting := range settings {
		if i == 0 {
			p.WriteString("\n")
		}
		if setting.Name != isolation {
			p.WriteString(before + setting.Name + after + ";\n")
		}
	}
}

// session writes steps that no transaction surrounds.
func (p *page) session(settings []Setting, steps []Step) {
	if settings = slices.Clone(settings); len(settings) > 0 {
		p.WriteString("\n")
		if settings[0].Name == isolation {
			settings[0].Name = "default_" + isolation
		}
	}
	p.set("SET ", settings)
	p.steps(steps)
	p.unset("RESET ", "", settings)
}

func (p *page) independent(s *Script) {
	for steps := s.Steps; len(steps) > 0; {
		end, settings := 1, s.Settings
		for end < len(steps) && steps[end].Alone == steps[0].Alone {
			end++
		}
		if steps[0].Alone {
			settings = withoutTimeout(settings)
		}
		p.session(settings, steps[:end])
		steps = steps[end:]
	}
}

// withoutTimeout is for concurrent index work, which blocks nobody while it waits, and leaves an invalid index if it gives up.
func withoutTimeout(settings []Setting) []Setting {
	var kept []Setting
	for _, setting := range settings {
		if setting.Name == "client_encoding" || setting.Name == "standard_conforming_strings" || setting.Name == "search_path" {
			kept = append(kept, setting)
		}
	}
	return kept
}

func (p *page) steps(steps []Step) {
	for i := range steps {
		step := &steps[i]
		if i == 0 || step.Op != steps[i-1].Op || step.Title != steps[i-1].Title {
			p.WriteString("\n")
			if step.Op != 0 {
				p.comment(step.Op.String() + " " + step.Title)
			} else if step.touchesRows {
				p.comment(step.Title)
			}
		}
		for _, hazard := range step.Hazards {
			p.comment(hazard.String())
		}
		p.WriteString(step.SQL)
		if !strings.HasSuffix(step.SQL, "\n") {
			p.WriteString("\n")
		}
	}
}
