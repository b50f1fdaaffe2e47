package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
)

// borrowed is a set of parameters that a script changes and then restores. RESET would lose a value that the caller had set.
type borrowed struct {
	// by keeps the saved values apart when one part of a script borrows inside another.
	by    string
	names []string
	// local is for changes that end with the transaction.
	local bool
}

func (b borrowed) verb() string {
	if b.local {
		return "SET LOCAL "
	}
	return "SET "
}

func (b borrowed) copying(assign func(name, copy ddl.Text) (to, from ddl.Text)) string {
	if len(b.names) == 0 {
		return ""
	}
	return string(ddl.Housekeeping("", "PERFORM "+ddl.List(b.names, func(name string) ddl.Text {
		to, from := assign(ddl.Literal(name), ddl.Literal("retrofit."+b.by+"_"+name))
		return ddl.Writer{}.F("set_config(%v, current_setting(%v, true), %v)", to, from, b.local)
	}))) + ";"
}

// save and restore return a statement each, or nothing where nothing is borrowed.
func (b borrowed) save() string {
	return b.copying(func(name, copy ddl.Text) (to, from ddl.Text) { return copy, name })
}

func (b borrowed) restore() string {
	return b.copying(func(name, copy ddl.Text) (to, from ddl.Text) { return name, copy })
}

func namesOf(settings []Setting) (names []string) {
	for _, setting := range settings {
		if !slices.Contains(names, setting.Name) {
			names = append(names, setting.Name)
		}
	}
	return names
}

// namesLeftBy lists the parameters that raw scripts set for the session.
func namesLeftBy(inherited []Setting, steps []Step) []string {
	all := slices.Clone(inherited)
	for i := range steps {
		all = append(all, steps[i].leaves...)
	}
	return namesOf(all)
}

// leftInForce returns the settings made by raw scripts that still apply after the given steps.
func leftInForce(settings []Setting, steps []Step) []Setting {
	for i := range steps {
		for _, left := range steps[i].leaves {
			if left.Value == "" {
				settings = slices.DeleteFunc(slices.Clone(settings), func(s Setting) bool { return s.Name == left.Name })
			} else {
				settings = append(slices.Clip(settings), left)
			}
		}
	}
	return settings
}

// applyStepSettings sets and restores the settings of single steps around them. It also sets the script's own again after a raw script
// that changes one.
func (s *Script) applyStepSettings() {
	if !slices.ContainsFunc(s.Steps, func(step Step) bool { return step.settings != nil || step.leaves != nil || step.isBlock && step.Alone }) {
		return
	}
	steps := make([]Step, 0, len(s.Steps)+4)
	for rest := s.Steps; len(rest) > 0; {
		end := 1
		for end < len(rest) && slices.Equal(rest[end].settings, rest[0].settings) && rest[end-1].leaves == nil && !rest[end-1].CommitAfter && !rest[end-1].Alone && !rest[end].Alone {
			end++
		}
		steps, rest = s.appendUnderSettings(steps, rest[:end]), rest[end:]
	}
	s.Steps = steps
}

// appendUnderSettings takes steps that have the same settings and no commit between them.
func (s *Script) appendUnderSettings(steps, run []Step) []Step {
	first, last := run[0], &run[len(run)-1]
	if first.Alone && first.isBlock {
		first.SQL = s.blockUnderSettings(first)
		return append(steps, first)
	}
	wanted := slices.DeleteFunc(slices.Clone(first.settings), func(setting Setting) bool { return !first.Alone && slices.Contains(s.Settings, setting) })
	b := borrowed{"step", namesOf(wanted), s.Envelope != Independent && !first.Alone}
	before := setStatements(b.verb(), wanted)
	var after []string
	if len(wanted) > 0 {
		// The first is for a reader of the file, who does not run the second.
		before = append([]string{b.save()}, before...)
		// A role is set last and reset first, since it may lack the right to change the others.
		for _, name := range slices.Backward(slices.DeleteFunc(slices.Clone(b.names), func(name string) bool { return name == "search_path" })) {
			after = append(after, b.verb()+pgsql.ParameterName(name)+" = DEFAULT;")
		}
		after = append(after, b.restore())
	}
	if !first.Alone {
		changed := namesOf(last.leaves)
		after = append(after, setStatements(b.verb(), slices.DeleteFunc(slices.Clone(s.Settings), func(own Setting) bool { return !slices.Contains(changed, own.Name) }))...)
	}
	if len(before) > 0 {
		inBlock := first.withNext || len(steps) > 0 && steps[len(steps)-1].withNext
		steps = append(steps, Step{Op: first.Op, Title: first.Title, SQL: strings.Join(before, "\n"), Alone: first.Alone, touchesRows: first.touchesRows, withNext: inBlock, action: first.action})
	}
	if len(after) == 0 {
		return append(steps, run...)
	}
	end := Step{Op: last.Op, Title: last.Title, SQL: strings.Join(after, "\n"), Alone: last.Alone, CommitAfter: last.CommitAfter, withNext: last.withNext, action: last.action}
	last.CommitAfter = false
	return append(append(steps, run...), end)
}

func setStatements(verb string, settings []Setting) (statements []string) {
	for _, setting := range settings {
		statements = append(statements, verb+pgsql.ParameterName(setting.Name)+" = "+setting.Value+";")
	}
	return statements
}

// blockUnderSettings nests a block that commits in one that sets what it relies on, since a runner sends such a statement alone.
func (s *Script) blockUnderSettings(step Step) string {
	wanted := slices.DeleteFunc(slices.Concat(s.Settings, step.settings), func(setting Setting) bool {
		return setting.Name != "lock_timeout" && setting.Name != "row_security" && setting.Name != "search_path" && setting != exactFloats && !slices.Contains(step.settings, setting)
	})
	b := borrowed{"step", namesOf(wanted), false}
	statements := slices.Concat([]string{b.save()}, setStatements(b.verb(), wanted), []string{step.SQL, strings.TrimSuffix(b.restore(), ";")})
	body := ddl.Text("\n" + strings.Join(statements, "\n"))
	if strings.HasPrefix(step.SQL, "DO "+ddl.HousekeepingMark) {
		return string(ddl.Housekeeping("", body)) + ";"
	}
	return string(ddl.Block(body)) + ";"
}
