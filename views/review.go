package views

import (
	"strings"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// Review is all that writing a draft would do.
type Review struct {
	tabs  []string
	pages []*widget.Page
}

// NewReview works out the lines that would change, and the SQL that the new ops produce.
func NewReview(state State, labels []string) *Review {
	d := state.Draft
	lines := &widget.Page{}
	r := &Review{[]string{"Lines"}, []*widget.Page{lines}}
	script, err := d.ScriptSince(d.Discard())
	if err == nil && len(script.Steps) > 0 {
		var sql widget.Page
		sql.Add(paint.Faint.Of("What the new ops do to a database. Writing them runs nothing."))
		sql.Gap()
		addSteps(&sql, script.Steps, nil)
		sql.Copy = script.Text
		r.tabs, r.pages = append(r.tabs, "SQL"), append(r.pages, &sql)
		lines.Heading("What the new ops do to a database")
		addEffect(lines, script.Steps)
	}
	lines.Heading("Decisions")
	lines.Append(Listed("", labels))
	if open := state.Unanswered(); open > 0 {
		lines.Add(paint.Yellow.F("! With %s open, no drift answer is written.", text.Count(open, "question")))
	}
	addAdvisories(lines, append(without(d.Advisories(), core.LosesRows), d.RecordWarnings()...))
	diffs := d.Diffs()
	for _, diff := range diffs {
		lines.Heading(diff.Path)
		_, hunks, _ := strings.Cut(diff.Unified, "\n@@")
		addDiff(lines, "@@"+hunks)
	}
	lines.Copy = func() (all string) {
		for _, diff := range diffs {
			all += diff.Unified
		}
		return all
	}
	return r
}

// Open shows the review, and calls write on a yes.
func (r *Review) Open(host Host, write func()) Dialog {
	notice := Ask(host, "Review", r.pages[0], "write", write)
	notice.tabs, notice.pages, notice.wide = r.tabs, r.pages, true
	return notice
}

const itemsListed = 8

// Listed is a page of a sentence and the last of some numbered items.
func Listed(sentence string, items []string) *widget.Page {
	var page widget.Page
	if sentence != "" {
		page.Add(paint.Plain.Of(sentence))
		page.Gap()
	}
	skipped := max(len(items)-itemsListed, 0)
	if skipped > 0 {
		page.Add(paint.Faint.F("   … %d earlier", skipped))
	}
	for i, item := range items[skipped:] {
		page.Item(paint.Faint.F("%2d ", skipped+i+1), paint.Plain.Of(item))
	}
	return &page
}

// Unreadable is the detail's box where the project cannot be read at all.
func Unreadable(host Host, err error, width int) paint.Box {
	var page widget.Page
	addRefusal(&page, err)
	page.Gap()
	page.Add(paint.Plain.F("%s tries again.", host.Keys().Key(keymap.Global, keymap.Refresh)))
	return paint.Box{Title: paint.Red.Of("The project cannot be read"), Rows: widget.Inset(page.Rows(width - 4))}
}
