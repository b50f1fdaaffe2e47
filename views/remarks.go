package views

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// DecisionJob is the key of the job that makes a decision. There is one at a time.
const DecisionJob = "decision"

// ErrCancelled is the result of work that the user stopped.
var ErrCancelled = diag.Refuse("interrupted", "cancelled")

// quotedCells keeps a refusal readable when the line at fault is a whole dump.
const quotedCells = 240

// Refuse shows an error in the status line if one line is enough, and otherwise in a dialog.
func Refuse(host Host, title string, err error) {
	if refusal := diag.From(err); refusal.Hint == "" && refusal.Place == (diag.Place{}) {
		host.Say(paint.Join(paint.Bold.Of(title+": "), faultLine(err)))
		return
	}
	var page widget.Page
	addRefusal(&page, err)
	Tell(host, title, &page)
}

// faultLine is an error in one line.
func faultLine(err error) paint.Line { return paint.Red.Of(text.Redact(diag.From(err).Message)) }

func addRefusal(page *widget.Page, err error) {
	refusal := diag.From(err)
	addRemark(page, (paint.Red | paint.Bold).Of("✗ "), paint.Red, refusal.Code, refusal.Message, refusal.Place, refusal.Hint)
}

func addAdvisories(page *widget.Page, advisories []diag.Advisory) {
	page.EachPage(len(advisories), func(i int, piece *widget.Page) {
		a := advisories[i]
		if a.Level == diag.LevelWarning {
			addRemark(piece, (paint.Yellow | paint.Bold).Of("! "), paint.Yellow, a.Code, a.Message, a.Place, a.Hint)
		} else {
			addRemark(piece, paint.Faint.Of("· "), paint.Plain, a.Code, a.Message, a.Place, a.Hint)
		}
	})
}

func addRemark(page *widget.Page, mark paint.Line, style paint.Style, code diag.Code, message string, place diag.Place, hint string) {
	lines := style.Lines(text.Redact(message))
	page.Item(mark, lines[0], paint.Faint.F(" (%s)", code))
	for _, line := range lines[1:] {
		page.Item(paint.Space(2), line)
	}
	if place != (diag.Place{}) {
		page.Item(paint.Space(2), paint.Spaced("  ", paint.Plain.Of(text.Redact(place.String())), paint.Faint.Of(text.Redact(place.Text)).Clip(quotedCells)))
	}
	if hint != "" {
		page.Item(paint.Faint.Of("  hint: "), paint.Plain.Of(text.Redact(hint)))
	}
}

// field adds a labelled value. The labels of one page line up.
func field(page *widget.Page, label string, value ...paint.Line) {
	page.Item(paint.Faint.Of(label).Pad(9), value...)
}

func without(advisories []diag.Advisory, codes ...diag.Code) []diag.Advisory {
	return slices.DeleteFunc(slices.Clone(advisories), func(a diag.Advisory) bool { return slices.Contains(codes, a.Code) })
}
