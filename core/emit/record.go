package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
)

// Record is the verdict on one data record.
type Record struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Schema string `json:"schema"`
	// Table is the name that the record was captured under.
	Table      string     `json:"table,omitempty"`
	Purpose    string     `json:"purpose"`
	Label      string     `json:"label,omitempty"`
	Anchor     oplog.OpID `json:"anchor"`
	Seq        int        `json:"seq"`
	Statements int        `json:"statements"`
	// Verdict is verbatim, repaired, excluded or stale; and Cause says why, where one word can.
	Verdict string   `json:"outcome"`
	Cause   string   `json:"cause,omitempty"`
	Repairs []string `json:"repairs,omitempty"`
	// Reasons say why the record cannot be made true.
	Reasons   []string `json:"reasons,omitempty"`
	Unmanaged []string `json:"unmanaged,omitempty"`
}

// setRecordPaths gives each data record the search path that it was written for, and the script its own back.
func (s *Script) setRecordPaths() {
	if !slices.ContainsFunc(s.Steps, func(step Step) bool { return step.searchPath != "" }) {
		return
	}
	own := "DEFAULT"
	if i := slices.IndexFunc(s.Settings, func(setting Setting) bool { return setting.Name == "search_path" }); i >= 0 {
		own = s.Settings[i].Value
	}
	steps, current := make([]Step, 0, len(s.Steps)+2), own
	for _, step := range s.Steps {
		wanted := step.searchPath
		if wanted == "" {
			wanted = own
		}
		if wanted != current {
			steps = append(steps, Step{Op: step.Op, Title: step.Title, SQL: s.set("search_path", wanted), touchesRows: step.touchesRows})
		}
		steps, current = append(steps, step), wanted
	}
	if current != own {
		last := steps[len(steps)-1]
		steps = append(steps, Step{Op: last.Op, Title: last.Title, SQL: s.set("search_path", own)})
	}
	s.Steps = steps
}

// set returns the statement that changes a parameter for the steps after it.
func (s *Script) set(name, value string) string {
	if s.Envelope == Independent {
		return "SET " + name + " = " + value + ";"
	}
	return "SET LOCAL " + name + " = " + value + ";"
}

func spellPath(schemas []string) string {
	names := make([]string, len(schemas))
	for i, name := range schemas {
		names[i] = pgsql.Ident(name)
	}
	return strings.Join(names, ", ")
}
