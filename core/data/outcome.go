package data

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/schema"
)

// The verdicts on a record at some point of the history.
const (
	Verbatim        = "verbatim"
	VerdictRepaired = "repaired"
	Omitted         = "excluded"
	Refused         = "stale"
)

// The causes for which a record is excluded or stale.
const (
	TableDropped  = "table-dropped"
	Superseded    = "superseded"
	AlreadyLoaded = "already-loaded"
	Behind        = "behind-window"
	Forked        = "forked-chain"
	Repeated      = "repeated"
	Unanchored    = "anchor-unresolved"
)

// Outcome is one record and the verdict on it.
type Outcome struct {
	located
	Verdict, Cause              string
	Repairs, Reasons, Unmanaged []string

	body     string
	loaded   map[schema.ID]bool
	onlyRows bool
	firing   firing
}

func (l located) outcome(verdict, cause string, reasons ...string) *Outcome {
	return &Outcome{located: l, Verdict: verdict, Cause: cause, Reasons: reasons, body: l.Body}
}

// Summary is the outcome as scripts report it.
func (o *Outcome) Summary() emit.Record {
	return emit.Record{
		File: o.Path, Line: o.Line, Schema: o.Log, Table: o.Table, Purpose: string(o.Purpose), Label: o.Label,
		Anchor: o.Anchor, Seq: o.Seq, Statements: o.Statements,
		Verdict: o.Verdict, Cause: o.Cause, Repairs: o.Repairs, Reasons: o.Reasons, Unmanaged: o.Unmanaged,
	}
}

// Step is the record as it was captured, with what it does to a database in use that has a schema.
func (o *Outcome) Step(c *schema.Catalog) emit.Step {
	step := emit.Step{Op: o.Anchor, Title: o.Title(), SQL: o.Body}
	if !o.onlyRows || o.Removal {
		step.Hazards = emit.HazardsOf(c, o.SearchPath, o.Body)
	}
	return step
}

// Title names the record in a few words, such as "ref public.countries".
func (o *Outcome) Title() string { return strings.TrimSpace(o.Band.String() + " " + o.Table) }

func (o *Outcome) String() string {
	return o.Place().String() + ": " + o.Title() + ": " + strings.Join(o.Reasons, "; ")
}

// Remedy is what a user can do about a stale record.
func (o *Outcome) Remedy() string {
	switch {
	case o.Cause == Forked:
		return "retire one of the two files by deleting it"
	case o.Cause == Repeated:
		return "retire one of the two files by deleting it, or delete from one the statements that both have"
	case o.Cause == Unanchored:
		return "restore the MarkData op " + o.Anchor.String() + ", or delete the file and import it again"
	case o.Purpose == Unclassified:
		return "make it run at its anchor by setting purpose=transition in the file's first line, or delete the file and re-capture the table"
	case o.Purpose.runsAtAnchor():
		return "put its MarkData op back ahead of the op that broke it, or delete the file and re-capture the statement"
	}
	return "re-capture the table with retrofit data capture, or delete the file"
}

// Refusal is the refusal of a stale record by itself.
func (o *Outcome) Refusal() *diag.Refusal {
	code := Stale
	if o.Cause == Unanchored {
		code = AnchorUnresolved
	}
	return diag.Refuse(code, "%s: %s", o.Title(), strings.Join(o.Reasons, "; ")).At(o.Place()).WithHint("%s", o.Remedy())
}

// render decides a record for the schema after the first so many entries.
func (t *timeline) render(l located, point int, verbose bool) *Outcome {
	o := l.outcome(Verbatim, "")
	concurrentOps, gone := t.concurrentOps(l)
	missed := ""
	m := repairer{now: t.at(point), verbose: verbose, path: l.SearchPath, between: span{t, l.at, point, concurrentOps}, onlyRows: true}
	switch {
	case l.at < 0:
		m.then, m.same = schema.NewCatalog(), true
	case concurrentOps == nil && t.changesNothing(l.at, point) && fit(m.now, l.shapes) && namesFit(m.now, l.names):
		m.then, m.same = m.now, true
	default:
		m.then = t.seek(&t.then, l.at)
		tables := restore(t.History, m.then, l.shapes)
		names, renamed := restoreNames(t.History, m.then, l.names)
		defer takeBack(m.then, slices.Concat(tables, names))
		m.renamedAhead = renamed
		if len(tables) > 0 {
			missed = t.missedCopy(l)
		}
	}
	missed = cmp.Or(missed, t.concurrentCopy(l))
	if table := m.then.Get(l.table); table != nil && m.now.Get(l.table) == nil {
		if whyGone := m.whyGone(table); whyGone != dropped {
			return l.outcome(Refused, "", m.then.Describe(table)+" "+whyGone)
		}
		if missed != "" {
			return l.outcome(Refused, "", missed)
		}
		return l.outcome(Omitted, TableDropped)
	}
	if missed != "" {
		m.faults.add("%s", missed)
	}
	if gone != 0 && l.at >= 0 {
		m.faults.add("it was written for the values that op %s gave, which is no longer in the oplog", gone)
	}
	m.checkNamesakes(l.Record)
	o.body = m.repair(l.Record)
	if m.faults == nil {
		m.checkRows(l, o.body)
	}
	o.onlyRows = m.onlyRows
	o.firing = t.firing(o, m.now)
	if lost := o.lostTrigger(m.now); lost != nil {
		m.faults.add("its rows were written for the trigger %s, which no longer fires", lost.Name)
	}
	o.Reasons, o.Unmanaged, o.loaded = m.faults, m.unmanaged, m.loaded
	if o.body != l.Body {
		o.Verdict, o.Repairs = VerdictRepaired, m.repairs
	}
	if m.faults != nil {
		o.Verdict = Refused
	}
	return o
}

func (t *timeline) changesNothing(from, to int) bool {
	for i := from; i < to; i++ {
		if len(t.Entries[i].Changes) > 0 {
			return false
		}
	}
	return true
}

func fit(c *schema.Catalog, shapes []shape) bool {
	for _, s := range shapes {
		if table := c.Get(s.id); table == nil || !table.Kind.Is(schema.AnyRelation) || !s.fits(c, table) {
			return false
		}
	}
	return true
}
