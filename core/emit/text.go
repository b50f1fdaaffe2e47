package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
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
	// A raw script's SET outlasts its transaction.
	left := borrowed{"session", namesLeftBy(s.inherited, s.Steps), false}
	out.statement(left.save())
	out.set("SET ", s.inherited)
	switch s.Envelope {
	case Own:
		for steps := s.Steps; len(steps) > 0; {
			run := firstRun(steps)
			steps = steps[len(run):]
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
		// The runner's own statements follow in the same transaction.
		out.borrowing(s.Settings, true, s.Steps)
	case Independent:
		out.independent(s)
	}
	out.statement(left.restore())
	return out.String()
}

// StepsText returns steps as they are printed in a script, with their titles and hazards, and nothing around them.
func StepsText(steps []Step) string {
	var out page
	out.steps(steps)
	return strings.TrimPrefix(out.String(), "\n")
}

type page struct{ strings.Builder }

func (p *page) comment(line string) { p.WriteString("-- " + text.EscapeLine(line) + "\n") }

func (p *page) set(verb string, settings []Setting) {
	for _, statement := range setStatements(verb, settings) {
		p.WriteString(statement + "\n")
	}
}

func (p *page) statement(sql string) {
	if sql != "" {
		p.WriteString("\n" + sql + "\n")
	}
}

// firstRun returns the steps up to the first commit, or all those that follow each other and run alone.
func firstRun(steps []Step) []Step {
	end := 1
	for end < len(steps) && steps[end].Alone == steps[0].Alone && (steps[0].Alone || !steps[end-1].CommitAfter) {
		end++
	}
	return steps[:end]
}

// session writes steps that no transaction surrounds.
func (p *page) session(settings []Setting, steps []Step) {
	if len(settings) > 0 && settings[0].Name == isolation {
		settings = slices.Concat([]Setting{{"default_" + isolation, settings[0].Value}}, settings[1:])
	}
	p.borrowing(settings, false, steps)
}

// borrowing writes steps under some settings, and then restores the previous values.
func (p *page) borrowing(settings []Setting, local bool, steps []Step) {
	// The isolation level comes before any query, and cannot be put back.
	if len(settings) > 0 && settings[0].Name == isolation {
		p.WriteString("\n")
		p.set("SET LOCAL ", settings[:1])
		settings = settings[1:]
	}
	b := borrowed{"caller", namesOf(settings), local}
	p.statement(b.save())
	p.set(b.verb(), settings)
	p.steps(steps)
	p.statement(b.restore())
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
		if setting.Name == "client_encoding" || setting.Name == "standard_conforming_strings" || setting.Name == "search_path" || setting.Name == "statement_timeout" {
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
			} else if step.touchesRows || step.ofRelease {
				p.comment(step.Title)
			}
		}
		if step.Phase != "" && (i == 0 || step.Phase != steps[i-1].Phase) {
			p.comment("phase: " + string(step.Phase))
		}
		for _, hazard := range step.Hazards {
			p.comment(hazard.String())
		}
		if step.Rows != nil {
			for _, finding := range step.Rows.Findings {
				p.comment(Hazard{"rows", finding.Severity(), finding.String()}.String())
			}
		}
		if step.Purpose != "" {
			p.comment(step.Purpose)
		}
		p.WriteString(step.SQL)
		if !strings.HasSuffix(step.SQL, "\n") {
			p.WriteString("\n")
		}
	}
}
