package views

import (
	"context"
	"slices"
	"strings"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/code"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

const (
	changeTab  = "Change"
	upTab      = "Up"
	downTab    = "Down"
	schemaTab  = "Schema"
	historyTab = "History"
)

type detailKey struct {
	entry int
	tab   string
}

// opDetail is one tab of one op.
type opDetail struct {
	detailKey
	page *widget.Page
}

func (o *oplogPane) tabs() []string {
	if o.list.Size() == 0 {
		return []string{"Start"}
	}
	return []string{changeTab, upTab, downTab, schemaTab, historyTab}
}

// explain works out the detail in view. The one before stays up until it is ready, so nothing flickers.
func (o *oplogPane) explain() {
	tabs, shown := o.Pane.tabs()
	key := detailKey{o.entry(), tabs[shown]}
	if key == o.asked || key.entry < 0 {
		return
	}
	o.asked = key
	state, browser := o.state, o.browser
	Background(o.host, Job{Key: "op detail"}, func(context.Context) (*widget.Page, error) {
		return opPage(state, browser, key), nil
	}, func(page *widget.Page, _ error) { o.shown = opDetail{key, page} })
}

func (o *oplogPane) detail(string) *widget.Page {
	page := &widget.Page{}
	problem := o.state.Outline.ChainError
	if len(o.state.Draft.Config().Schemas) == 0 {
		o.welcome(page)
		return page
	}
	if problem != nil && !o.state.Outline.NeedsReconcile() {
		addRefusal(page, problem)
		page.Gap()
	}
	switch {
	case o.list.Size() == 0 && o.state.Outline.Log != nil:
		page.Add(paint.Plain.Of("This oplog has no ops yet."))
		page.Gap()
		o.addKeyHint(page, keymap.Import, "imports a SQL file, a folder of migrations or a database")
		o.addKeyHint(page, keymap.Add, "adds an op; the first is CreateSchema")
	case o.entry() >= 0 && o.shown.page != nil:
		o.addBrokenModels(page)
		page.Append(o.shown.page)
		o.addRecords(page)
		page.Copy = o.shown.page.Copy
	}
	return page
}

func (o *oplogPane) welcome(page *widget.Page) {
	page.Add(paint.Bold.Of("There is no retrofit project in this folder yet."))
	page.Gap()
	page.Add(paint.Plain.Of("Retrofit records what each schema change means, in an oplog that you keep in git, and writes the SQL."))
	page.Gap()
	o.addKeyHint(page, keymap.Import, "imports your schema from a SQL file, a folder of migrations or a database URL")
	o.addKeyHint(page, keymap.Add, "starts an empty one")
	page.Gap()
	page.Add(paint.Plain.F("Nothing is written until you have reviewed it with %s. To practise first, run ", o.key(keymap.Write)), paint.Cyan.Of("retrofit demo"), paint.Plain.Of("."))
}

func opPage(state State, browser *core.Browser, key detailKey) *widget.Page {
	page, h := &widget.Page{}, state.Draft.History()
	op := state.Draft.Op(key.entry)
	status := map[bool]string{true: "sealed", false: "unsealed"}[op.Sealed]
	if state.Outline.Drafted[op.ID] {
		status = "in the draft"
	}
	page.Add(title(op.Title).With(paint.Bold), paint.Faint.F("  %s · %s", status, op.ID))
	if key.tab == historyTab {
		addLineage(page, state.Draft, browser, key.entry)
		return page
	}
	x := browser.Explain(key.entry)
	page.Copy = func() string { return stepsSQL(x.Up) }
	switch {
	case key.tab == schemaTab:
		addSchema(page, x)
	case op.Fault != nil:
		addRefusal(page, op.Fault)
		if culprit, known := h.CollidesWith(key.entry); known {
			page.Item(paint.Faint.F("  it collides with op %d, ", h.Entries[culprit].Position+1), title(h.Title(culprit)))
		}
	case op.Kind == oplog.SealKind:
		seal, _ := oplog.ParseSeal(h.Line(key.entry)) // the outline reports a broken seal
		page.Add(paint.Plain.F("Covers the %s before it: changing one of them breaks the seal.", text.Count(seal.Ops, "op")))
		field(page, "Digest", paint.Plain.Of(seal.Digest))
	case key.tab == upTab:
		addScript(page, x.Up, nil)
	case key.tab == downTab:
		addScript(page, x.Down, x.Irreversible)
		page.Copy = func() string { return stepsSQL(x.Down) }
	default:
		addChange(page, x)
	}
	return page
}

// addChange adds an op's summary: what it does to the rows and to the table, and its SQL.
func addChange(page *widget.Page, x *core.Explanation) {
	if len(x.Up) == 0 && len(x.Shapes) == 0 {
		page.Add(paint.Faint.Of("It changes nothing in the schema."))
		return
	}
	addEffect(page, x.Up)
	addShapes(page, x)
	page.Heading("Up")
	addStepSQL(page, stepsInBrief(x.Up))
	page.Heading("Down")
	if x.Irreversible != nil {
		page.Add(faultLine(x.Irreversible))
	} else if core.Worst(x.Down...) == emit.Loss {
		addLosses(page, x.Down)
	} else if core.Worst(x.Up...) == emit.Loss {
		page.Add(paint.Faint.Of("It brings back the shape, not what was lost."))
	}
	addStepSQL(page, stepsInBrief(x.Down))
}

func addScript(page *widget.Page, steps []emit.Step, err error) {
	page.Gap()
	switch {
	case err != nil:
		addRefusal(page, err)
	case len(steps) == 0:
		page.Add(paint.Faint.Of("There is no SQL to run."))
	}
	page.EachPage(len(steps), func(i int, piece *widget.Page) {
		for _, hazard := range steps[i].Hazards {
			addHazard(piece, hazard)
		}
		addStepSQL(piece, steps[i].SQL)
	})
}

func addSchema(page *widget.Page, x *core.Explanation) {
	var counts []string
	for _, kind := range []schema.Kind{schema.KindTable, schema.KindView, schema.KindMaterializedView, schema.KindEnum, schema.KindFunction} {
		n := 0
		for _, e := range x.Schema {
			if e.Kind == kind {
				n++
			}
		}
		if n > 0 || kind == schema.KindTable {
			counts = append(counts, text.Count(n, kind.String()))
		}
	}
	page.Add(paint.Plain.Of("After it the schema has " + strings.Join(counts, ", ") + "."))
	var ddl string
	for _, shape := range x.Shapes {
		if shape.After != "" {
			page.Heading(shape.Name)
			page.SQL(shape.After)
			ddl += shape.After
		}
	}
	page.Copy = func() string { return ddl }
	page.Heading("All of it, newest first")
	page.Each(len(x.Schema), func(i, _ int) []paint.Line {
		e := x.Schema[len(x.Schema)-1-i]
		return []paint.Line{paint.Join(paint.Faint.Of(e.Kind.String()).Pad(9), paint.Plain.Of(" "+e.Name))}
	})
}

// addLineage lists the ops that created or changed an op's subject.
func addLineage(page *widget.Page, d *core.Draft, browser *core.Browser, entry int) {
	h := d.History()
	subject := h.Subject(entry)
	if subject == nil {
		page.Add(paint.Faint.Of("This op changes no element."))
		return
	}
	latest := h.Catalog.Last(subject.ID)
	heading := "How " + h.Catalog.Describe(latest) + " came to be"
	if h.Catalog.Get(subject.ID) == nil {
		heading += ", and went"
	}
	page.Heading(heading)
	lineage := h.Lineage(subject.ID)
	sql := map[int]string{}
	for i := 0; i < len(lineage) && len(lineage) <= lineageWithSQL; i++ {
		sql[lineage[i]] = stepsSQL(browser.Steps(lineage[i]))
	}
	page.EachPage(len(lineage), func(i int, piece *widget.Page) {
		at, pointer := lineage[i], " "
		if at == entry {
			pointer = ">"
		}
		piece.Item(paint.Join(paint.Bold.Of(pointer), paint.Faint.F("%5d ", h.Entries[at].Position+1)), title(h.Title(at)))
		if sql[at] != "" {
			first, _, _ := strings.Cut(sql[at], "\n")
			piece.Item(paint.Space(7), paint.Faint.Of(first))
		}
	})
	addUsers(page, d, subject.ID, "Used by")
}

// lineageWithSQL is the longest lineage in which each op's SQL is shown too.
const lineageWithSQL = 12

// previewOp describes an op that a form has tried.
func previewOp(before, after *core.Draft, id oplog.OpID) *widget.Page {
	page := &widget.Page{}
	h := after.History()
	if faults := h.Faults(); len(faults) > 0 {
		page.Add(paint.Red.F("✗ %s would then fail, first %s: %s", text.Count(len(faults), "op"), h.Title(faults[0]), diag.From(h.Entries[faults[0]].Fault).Message))
	}
	// Broken queries may be many, and would push the op's own effect off the screen.
	advisories := newAdvisories(before, after)
	queries := slices.DeleteFunc(slices.Clone(advisories), func(a diag.Advisory) bool { return a.Code != code.BreaksQuery })
	addAdvisories(page, append(without(advisories, core.LosesRows, code.BreaksQuery), after.RecordWarnings()...))
	if len(queries) > 0 {
		page.Add((paint.Yellow | paint.Bold).Of("! "), paint.Yellow.Of("it breaks queries, which are listed at the end"))
	}
	if i := slices.IndexFunc(h.Entries, func(e history.Entry) bool { return e.ID == id }); i >= 0 && h.Entries[i].Fault == nil {
		browser := core.Browse(h)
		x := browser.Explain(i)
		// The ops after a new one bring routines and triggers along with it.
		if _, revised := before.History().Find(id); !revised && i+1 < len(h.Entries) {
			all := browser.Since(i, nil)
			x.Shapes, x.Changed = all.Shapes, all.Changed
		}
		addChange(page, x)
	}
	if len(queries) > 0 {
		page.Heading("Queries")
		addAdvisories(page, queries)
	}
	return page
}
