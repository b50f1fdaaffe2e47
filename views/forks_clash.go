package views

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// addClash shows what each side made of an element: its texts line by line, or else its ops.
func addClash(page *widget.Page, clash *reconcile.Clash) {
	if len(clash.Texts) == 0 {
		page.Gap()
		page.Beside(side(clash.Earlier, nil), side(clash.Later[0], clash.Later[1:]), leastColumn)
	}
	for _, slot := range clash.Texts {
		page.Heading(slot.Slot)
		page.Beside(sideText(clash.Earlier.Side, slot.Sides[0], slot.Sides[1]), sideText(clash.Winner().Side, slot.Sides[1], slot.Sides[0]), leastColumn)
	}
}

// sideText shows one side's text, with a mark on each line that the other side lacks.
func sideText(name, own, other string) *widget.Page {
	var page widget.Page
	page.Add((paint.Magenta | paint.Bold).Of(name))
	own, other = strings.Trim(own, "\r\n")+"\n", strings.Trim(other, "\r\n")+"\n"
	differs := map[int]bool{}
	for _, edit := range udiff.Lines(own, other) {
		first := strings.Count(own[:edit.Start], "\n")
		for n := range strings.Count(own[edit.Start:edit.End], "\n") {
			differs[first+n] = true
		}
	}
	for n, line := range paint.Plain.Lines(strings.TrimSuffix(own, "\n")) {
		if differs[n] {
			page.Item(paint.Yellow.Of("! "), line.With(paint.Bold))
		} else {
			page.Item(paint.Space(2), line)
		}
	}
	return &page
}
