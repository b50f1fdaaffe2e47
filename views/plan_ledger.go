package views

import (
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/history"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// foundListed is how many ops that a script only found are listed one by one. A first ledger finds a whole log.
const foundListed = 5

// addDeployState adds what a position holds besides its point.
func addDeployState(page *widget.Page, s core.Position) {
	page.EachPage(len(s.Ahead), func(i int, piece *widget.Page) {
		piece.Item(paint.Space(2), paint.Plain.F("It also has op %d ", s.Ahead[i].Ops), paint.Faint.F("(%s)", s.Ahead[i].Title))
	})
	addHalfDone(page, s)
	if when := s.LastDeploy(); when != "" {
		page.Add(paint.Faint.F("Last deployed to at %s.", when))
	}
}

func addHalfDone(page *widget.Page, s core.Position) {
	for _, half := range s.HalfDone {
		page.Item(paint.Yellow.Of("! "), paint.Yellow.Of("Half done: "), title(half), paint.Plain.Of(". Its script has stopped, or is still at it."))
	}
}

// ledgerPage lays out what has run on a target, the latest first. It belongs in the background.
func ledgerPage(plan *core.TargetPlan) *widget.Page {
	page := &widget.Page{}
	for _, s := range plan.Positions {
		addHalfDone(page, s)
	}
	for _, s := range plan.Positions {
		groups := bySecond(s.Ledger)
		if len(groups) == 0 {
			page.Add(schemaLabel(plan, s), paint.Plain.F("%s has no ledger that this role can read. The first script of migrate --target starts one.", plan.Target))
		}
		for _, rows := range slices.Backward(groups) {
			page.Gap()
			page.Add(schemaLabel(plan, s), paint.Bold.Of(rows[0].When()))
			addLedgerRows(page, plan.History, rows)
		}
	}
	return page
}

// bySecond groups the rows that one role wrote within the same second.
func bySecond(rows []ledger.Row) (groups [][]ledger.Row) {
	start := 0
	for i := range rows {
		if i+1 == len(rows) || rows[i+1].At.Unix() != rows[i].At.Unix() || rows[i+1].Role != rows[i].Role {
			groups, start = append(groups, rows[start:i+1]), i+1
		}
	}
	return groups
}

func addLedgerRows(page *widget.Page, h *history.History, rows []ledger.Row) {
	listed := slices.DeleteFunc(slices.Clone(rows), func(row ledger.Row) bool { return row.Event == ledger.Found })
	found := len(rows) - len(listed)
	if found <= foundListed {
		listed = rows
	}
	page.EachPage(len(listed), func(i int, piece *widget.Page) {
		row := listed[len(listed)-1-i]
		// The ledger has only the kind of an op that it found.
		if at, inLog := h.Find(row.Op); inLog && row.Event == ledger.Found {
			row.Title = h.Title(at)
		}
		var rest paint.Line
		if len(row.Detail.Rest) > 0 {
			rest = paint.Faint.F(", with %s then left", text.Count(len(row.Detail.Rest), "step"))
		}
		piece.Item(eventLabel(row.Event), title(row.Title), rest)
	})
	if found > foundListed {
		page.Item(eventLabel(ledger.Found), paint.Plain.F("%s that the database had already", text.Count(found, "op")))
	}
}

func eventLabel(event ledger.Event) paint.Line {
	style := paint.Faint
	switch event {
	case ledger.Ran, ledger.Finished:
		style = paint.Green
	case ledger.Undone, ledger.Missing, ledger.Cleared, ledger.Skipped, ledger.Unsure, ledger.Repaired:
		style = paint.Yellow
	}
	return style.Of("  " + string(event)).Pad(12)
}
