package tui

import (
	"fmt"
	"path/filepath"
	"slices"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views"
	"example.com/retrofit/views/paint"
)

// roomyFrom is the height from which the status line keeps its row even when it is empty.
const roomyFrom = 30

// frame draws the screen, and starts whatever work its contents still need.
func (a *app) frame() []paint.Line {
	rows := make([]paint.Line, max(a.height, 0))
	if a.width < leastWidth || a.height < leastHeight {
		if len(rows) > 0 {
			rows[0] = paint.Plain.F("retrofit needs %dx%d", leastWidth, leastHeight).Clip(a.width - 1)
		}
		return rows
	}
	var status []paint.Line
	if len(a.status) > 0 || a.height >= roomyFrom {
		status = paint.Join(paint.Space(1), a.status).Wrap(a.width-1, 3)
		if most := a.height / 6; len(status) > most && most > 0 {
			status[most-1] = paint.Join(status[most-1], paint.Faint.Of(" …")).Clip(a.width - 1)
		}
		status = status[:min(len(status), a.height/6)]
	}
	body := rect{0, 1, a.width, a.height - 2 - len(status)}
	rows[0], rows[a.height-1] = a.header(), a.footer()
	copy(rows[body.y+body.h:], status)

	var lengths [paneCount]int
	for i, pane := range a.panes {
		lengths[i] = pane.Len()
	}
	if a.pane().InDetail() && a.width < wideFrom {
		lengths[a.focus] = min(lengths[a.focus], 1)
	}
	a.layout = arrange(body, a.focus, a.zoom, lengths)
	place := func(at rect, drawn []paint.Line) {
		for i, row := range drawn {
			rows[at.y+i] = rows[at.y+i].Over(at.x, row)
		}
	}
	for i, at := range a.layout.panes {
		place(at, a.drawPane(i, at))
		if a.State().Draft != nil {
			a.panes[i].Sync(i == a.focus)
		}
	}
	if at := a.layout.detail; at.h > 0 {
		place(at, a.drawDetail(at))
	}
	if dialog := a.dialog(); dialog != nil {
		margin := min(max(a.width-80, 0)/8, 12)
		if drawn := dialog.Draw(a.width-2*margin, body.h-margin/4*2); len(drawn) > 0 {
			width := drawn[0].Width()
			a.dialogAt = rect{(a.width - width) / 2, body.y + (body.h-len(drawn))/2, width, len(drawn)}
			for y := body.y; y < body.y+body.h; y++ {
				rows[y] = rows[y].Dimmed()
			}
			place(a.dialogAt, drawn)
		}
	}
	return rows
}

func (a *app) drawPane(i int, at rect) []paint.Line {
	pane, style := a.panes[i], paint.Plain
	if i == a.focus {
		style = paint.Green | paint.Bold
	}
	title := style.Of(fmt.Sprintf("[%s] %s", a.keys.Key(keymap.Global, pane.Focus), pane.Title))
	summary := paint.Join(paint.Space(1), pane.Summary(), paint.Space(1))
	switch {
	case at.h == 0:
		return nil
	case at.h == 1:
		row := paint.Join(paint.Faint.Of("──"), title.Pad(9), paint.Space(1), summary).Clip(at.w)
		return []paint.Line{paint.Join(row, paint.Faint.Repeat("─", at.w-row.Width()))}
	case pane.Len() == 0 || at.h == 3 && i != a.focus:
		return paint.Box{Title: title, Rows: []paint.Line{summary}, Focused: i == a.focus && !pane.InDetail()}.Draw(at.w, at.h)
	}
	box := pane.List(at.w, at.h, i == a.focus)
	box.Title = paint.Join(title, paint.Space(1), summary)
	return box.Draw(at.w, at.h)
}

func (a *app) drawDetail(at rect) []paint.Line {
	if a.State().Draft == nil && a.fault != nil {
		return views.Unreadable(a, a.fault, at.w).Draw(at.w, at.h)
	}
	return a.pane().Detail(at.w, at.h).Draw(at.w, at.h)
}

func (a *app) header() paint.Line {
	d := a.State().Draft
	if d == nil {
		return paint.Bold.Of(" retrofit")
	}
	schema, _ := d.Schema() // there may be none yet
	left := paint.Spaced(" · ", paint.Bold.Of(filepath.Base(d.Root())), paint.Cyan.Of(schema.Name))
	if others := len(d.Config().Schemas) - 1; others > 0 {
		left = paint.Join(left, paint.Faint.F(" (%s: %d more)", a.keys.Key(keymap.Global, keymap.SwitchSchema), others))
	}
	return paint.Join(paint.Space(1), paint.Spread(paint.Spaced("   ", left, paint.Magenta.Of(a.branch)), a.draftStatus(), a.width-2))
}

func (a *app) footer() paint.Line {
	hints, room := a.hints(), a.width-2
	if bar, searching := a.dialog().(*views.SearchBar); searching {
		keys := views.Footer(a.keys, a.scope(), hints)
		return paint.Spread(bar.Line(room-keys.Width()), keys, a.width-1)
	}
	var last []views.Hint
	if a.dialog() == nil {
		last = []views.Hint{{Action: keymap.Help, Label: "keys"}}
	}
	progress := a.progress().Clip(room / 2)
	for {
		keys := views.Footer(a.keys, a.scope(), slices.Concat(hints, last))
		if keys.Width()+progress.Width() < room || len(hints) == 0 {
			return paint.Join(paint.Space(1), paint.Spread(keys, progress, room))
		}
		hints = hints[:len(hints)-1]
	}
}
