package core

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
)

// Status is the state of one schema's log.
type Status struct {
	Schema string `json:"schema"`
	Path   string `json:"path"`
	Ops    int    `json:"ops"`
	// Unsealed counts the ops after the last Seal that comes before any fork.
	Unsealed int `json:"unsealed"`
	// Head is the last op, where the log is one chain.
	Head      oplog.OpID `json:"head,omitempty"`
	HeadTitle string     `json:"head_title,omitempty"`
	Seal      oplog.OpID `json:"seal,omitempty"`
	Forks     int        `json:"forks"`
	// Faults counts the ops that fail in replay.
	Faults int `json:"faults"`
	// Problem is the first thing to fix, if there is any.
	Problem *diag.Refusal `json:"problem,omitempty"`
	Next    string        `json:"next,omitempty"`
}

func (s *Status) describe(log *oplog.Log, h *history.History) {
	s.Ops, s.Unsealed, s.Forks = log.Len(), log.Len()-log.Sealed(), len(log.Forks())
	if log.Sealed() > 0 {
		s.Seal = log.Lines()[log.Sealed()-1].ID
	}
	for i := len(h.Entries) - 1; i >= 0 && log.Linear() && s.Head == 0; i-- {
		if h.Entries[i].ID == log.Head() {
			s.Head, s.HeadTitle = log.Head(), h.Title(i)
		}
	}
}

// Status returns the status of the named schema, or else of each. A project with no schema has none.
func (d *Draft) Status() ([]Status, error) {
	if len(d.logs) == 0 && d.name == "" {
		return nil, nil
	}
	schemas, err := d.SelectForReport().Selected()
	if err != nil {
		return nil, err
	}
	var all []Status
	for _, schema := range schemas {
		v := d.Select(schema.Name).examine(schema, false)
		if len(v.Problems) == 0 && v.Unsealed > 0 {
			for _, broken := range brokenBy(d.History(), d.Select(schema.Name).unsealed()) {
				v.Problems = append(v.Problems, broken.Refusal)
			}
		}
		selector := ""
		if len(d.logs) > 1 {
			selector = " --schema " + text.Command(schema.Name)
		}
		switch {
		case len(v.Problems) > 0:
			v.Problem, v.Next = v.Problems[0], v.Problems[0].Hint
		case v.Ops <= 1:
			v.Next = "`retrofit import SOURCE" + selector + "` or `retrofit op add" + selector + "` records the first ops"
		case v.Unsealed == 0:
			v.Next = "`retrofit op add" + selector + "` or `retrofit drift SOURCE" + selector + "` records the next change"
		case v.Seal == 0:
			v.Next = "`retrofit migrate" + selector + "` writes the SQL, and `retrofit op seal" + selector + "` freezes what you ship"
		default:
			v.Next = "`retrofit migrate --from " + v.Seal.String() + selector + "` writes the SQL, and `retrofit op seal" + selector + "` freezes what you ship"
		}
		all = append(all, v.Status)
	}
	return all, nil
}
