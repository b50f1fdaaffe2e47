package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func (p *Plan) advise(a diag.Advisory, at diag.Place) {
	a.Place = at
	p.Advisories = append(p.Advisories, a)
}

func (p *Plan) adviseOutcomes() {
	var tables remarks
	repairs := map[string]remarks{}
	for _, o := range p.Outcomes {
		for _, repair := range o.Repairs {
			list := repairs[o.Table]
			list.add("%s", repair)
			tables.add("%s", o.Table)
			repairs[o.Table] = list
		}
		switch {
		case o.Verdict == Refused:
			p.advise(diag.Warn(Stale, "%s is emitted as you allowed, though %s", o.Title(), strings.Join(o.Reasons, "; ")), o.Place())
		case o.Cause == TableDropped, o.Cause == AlreadyLoaded && o.Unmatched:
			p.advise(diag.Note(Excluded, "%s is excluded, cause %s", o.Title(), o.Cause), o.Place())
		case o.at < 0:
			p.advise(diag.Warn(AnchorUnresolved, "%s is emitted as written, since the oplog lacks its anchor %s", o.Title(), o.Anchor), o.Place())
		}
		if o.Unmanaged != nil {
			p.advise(diag.Note(Unmanaged, "%s leaves as written: %s", o.Title(), strings.Join(o.Unmanaged, ", ")), o.Place())
		}
	}
	for _, table := range tables {
		p.advise(diag.Note(Repaired, "%s: %s", table, strings.Join(repairs[table], "; ")), diag.Place{})
	}
}

// adviseBehind warns of the records before the window. It lists them only if verbose, since a long history has hundreds.
func (p *Plan) adviseBehind(behind []*Outcome, verbose bool) {
	if len(behind) == 0 {
		return
	}
	p.Outcomes = append(p.Outcomes, behind...)
	list := "; the newest is " + behind[len(behind)-1].Place().String() + ", and --verbose lists them all"
	if len(behind) == 1 {
		list = ", " + behind[0].Place().String()
	}
	warning := diag.Warn(BehindWindow, "left out, as anchored before the window: %s", text.Count(len(behind), "data record"))
	if verbose {
		list = ""
		for _, o := range behind {
			list += "\n" + o.Place().String() + ": " + o.Title()
		}
		warning = warning.WithHint("a database that stands at --from has run them; if this one has not, widen the window")
	}
	warning.Message += list
	p.advise(warning, diag.Place{})
}

// adviseLeftOut names the tables into which a migration would load literal rows, or whose reference rows it would change.
func (p *Plan) adviseLeftOut(s *Set, t *timeline, n int) error {
	records, err := s.locate(t.History, func(f *File) bool { return !f.Purpose.isState() && f.TableID != 0 })
	if err != nil || len(records) == 0 {
		return err
	}
	c, covered, hasRef := t.at(n), map[schema.ID]int{}, map[schema.ID]bool{}
	for _, o := range p.Outcomes {
		if o.Purpose == Ref {
			hasRef[o.table] = true
			if o.Whole {
				covered[o.table] = o.at
			}
		}
	}
	var tables remarks
	for _, r := range records {
		if table := c.Get(r.table); table != nil && covered[r.table] <= r.at && r.at < n && (hasRef[r.table] || r.hasLiteralRows()) {
			tables.add("%s", qualifiedName(c, table))
		}
	}
	if tables != nil {
		slices.Sort(tables)
		list := text.Command(tables...)
		p.advise(diag.Warn(NotInSnapshot, "this snapshot leaves out what migrate writes into %s", strings.Join(tables, ", ")).
			WithHint("if they are reference data: retrofit schema ref-tables add %s && retrofit data capture --from-migrations", list), diag.Place{})
	}
	return nil
}

func (r *Record) hasLiteralRows() bool {
	for stmt := range syntax.Statements(r.Body) {
		if read(stmt, nil).isLiteral() {
			return true
		}
	}
	return false
}
