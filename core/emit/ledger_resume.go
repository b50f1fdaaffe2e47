package emit

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
)

// The refusals of a script that goes on from an earlier one.
const (
	CannotResume diag.Code = "deploy-cannot-resume"
	MayHaveRun   diag.Code = "step-may-have-run"
)

// Unsure says what becomes of a data record or raw script that may have run already. The zero value refuses.
type Unsure string

// The choices.
const (
	RunUnsure  Unsure = "run"
	SkipUnsure Unsure = "skip"
)

// RefuseUnsure asks whether something that may have run already is to run.
func RefuseUnsure(title, why string) *diag.Refusal {
	return diag.Refuse(MayHaveRun, "%s may have run already: %s", title, why).
		WithHint("look at its rows, and then add --if-unsure run or --if-unsure skip")
}

// Unfinished is a half-done op of some log.
type Unfinished struct {
	Log int
	ledger.Unfinished
}

// resume marks the units that an earlier script has run. It returns those that clear what is of no more use,
// and those that finish the ops whose change is made.
func (m *migration) resume(units []*unit) (clearing, finishing []*unit, err error) {
	byOp := partsByOp(units)
	for _, half := range m.Deploy.Unfinished {
		own := byOp[half.Op]
		if half.Rest != nil {
			// Going through the op the other way makes the rest needless, unless that restores something.
			if own == nil || slices.ContainsFunc(half.Rest, func(rest ledger.Statement) bool { return rest.Restores }) {
				finishing = append(finishing, m.finishing(half)...)
			}
			continue
		}
		parts := slices.DeleteFunc(slices.Clone(half.Parts), func(part ledger.Row) bool { return part.Detail.Record != "" && half.HasRun(part.Detail.Record) })
		matches := !slices.ContainsFunc(parts, func(part ledger.Row) bool { return findUnit(own, part) == nil })
		if matches {
			err = m.skipParts(own, parts)
		} else {
			err = m.checkClearable(half, parts)
		}
		if err != nil {
			return nil, nil, err
		}
		if !matches {
			clearing = append([]*unit{m.clearing(half)}, clearing...)
		}
	}
	return clearing, finishing, nil
}

func findUnit(units []*unit, part ledger.Row) *unit {
	for _, u := range units {
		if u.part.Step == part.Step {
			return u
		}
	}
	return nil
}

// skipParts leaves a preparation to run again, unless it is an index that stands valid: someone may have removed what it made.
func (m *migration) skipParts(own []*unit, parts []ledger.Row) error {
	for _, part := range parts {
		u := findUnit(own, part)
		switch {
		case part.Event != ledger.Started:
			u.skipped = part.Detail.Changes || part.Detail.Record != "" || part.Detail.Builds != ""
		case !part.Detail.Once:
		case m.Deploy.Unsure == "":
			return RefuseUnsure(part.Title, "it commits by itself, and was stopped after it began")
		default:
			u.skipped = m.Deploy.Unsure == SkipUnsure
		}
	}
	return nil
}

// checkClearable refuses to start an op afresh where some of it would then have run twice.
func (m *migration) checkClearable(half Unfinished, parts []ledger.Row) error {
	written := slices.ContainsFunc(parts, func(part ledger.Row) bool { return part.Detail.Record != "" || part.Detail.Once })
	switch {
	case written && m.Deploy.Unsure != RunUnsure:
		return diag.Refuse(MayHaveRun, "%s has run in part, and has been changed or removed since", half.Title).
			WithHint("put back the statements that ran; or add --if-unsure run, to run whatever it holds now from the start")
	case !written && half.Lasting() && !m.Deploy.Forces:
		return diag.Refuse(CannotResume, "%s has run in part, and this script would not go on from there", half.Title).
			WithHint("give the flags and the oplog that it began with, or add --repair")
	}
	return nil
}

// clearing takes back an op's parts, the latest first. Someone may have removed what they made.
func (m *migration) clearing(half Unfinished) *unit {
	title := "clear what is left of " + half.Title
	u := &unit{action: &action{}, log: half.Log, rows: []loggedRow{{half.Log, ledger.Row{Op: half.Op, Event: ledger.Cleared, Title: half.Title}}}}
	for _, part := range slices.Backward(half.Parts) {
		for _, undo := range part.Detail.Undo {
			sql := ddl.Block(ddl.Text("EXECUTE " + syntax.Dollar(undo) + "; EXCEPTION WHEN undefined_object OR undefined_table OR undefined_column THEN NULL"))
			u.steps = append(u.steps, Step{Op: half.Op, Title: title, SQL: string(sql) + ";", action: u.action})
		}
	}
	if u.steps != nil {
		u.last().CommitAfter = m.Online
	}
	return u
}

// finishing returns the steps that were left after an op's change.
func (m *migration) finishing(half Unfinished) (units []*unit) {
	a, part := &action{}, ledger.Row{Op: half.Op, Event: ledger.Continued, Title: half.Title}
	for _, rest := range half.Rest {
		step := Step{Op: half.Op, Title: "finish " + half.Title, SQL: rest.SQL, Alone: rest.Alone, CommitAfter: rest.CommitAfter, action: a}
		units = append(units, &unit{steps: []Step{step}, action: a, log: half.Log, part: part, rows: []loggedRow{{half.Log, part}}})
	}
	last := units[len(units)-1]
	last.rows[0].Event, last.last().CommitAfter = ledger.Finished, !last.alone()
	return units
}
