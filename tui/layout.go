package tui

import "slices"

// The smallest size that the panes can be drawn in, the width from which the detail is drawn beside them, and the
// height from which folded panes open as far as the focused one leaves room.
const (
	leastWidth, leastHeight = 40, 12
	wideFrom                = 90
	tallFrom                = 36
)

// mostLent is how many more rows a pane that is not focused may have.
const mostLent = 7

type rect struct{ x, y, w, h int }

func (r rect) holds(x, y int) bool { return x >= r.x && x < r.x+r.w && y >= r.y && y < r.y+r.h }

type zoom int

const (
	showBoth zoom = iota
	showDetail
	showList
)

// layout is the position of each box. A hidden box has no size.
type layout struct {
	panes  [paneCount]rect
	detail rect
}

// arrange shares an area among the panes, given how many rows each has to show.
func arrange(area rect, focus int, zoomed zoom, rows [paneCount]int) (l layout) {
	switch {
	case zoomed == showDetail:
		l.detail = area
	case zoomed == showList:
		l.panes[focus] = area
	case area.w >= wideFrom:
		left := min(max(area.w*2/5, 40), 80)
		l.panes = stack(rect{area.x, area.y, left, area.h}, sideHeights(area.h, focus, rows))
		l.detail = rect{area.x + left, area.y, area.w - left, area.h}
	default:
		heights := allOf(1)
		if rows[focus] > 0 {
			heights[focus] = max(min(rows[focus]+2, (area.h-paneCount+1)*2/5), 3)
		}
		used := heights[focus] + paneCount - 1
		l.panes = stack(area, heights)
		l.detail = rect{area.x, area.y + used, area.w, area.h - used}
	}
	return l
}

func sideHeights(height, focus int, rows [paneCount]int) (heights [paneCount]int) {
	folded := 3
	if height < 18 {
		folded = 1
	}
	heights = allOf(folded)
	spare := height - paneCount*folded
	if height >= tallFrom {
		lent := spare - min(max(rows[focus], spare/3), spare)
		// From the last pane up, since the oplog would take it all.
		for i := paneCount - 1; i >= 0; i-- {
			if more := min(rows[i]-1, lent, mostLent); i != focus && more > 0 {
				heights[i], lent, spare = heights[i]+more, lent-more, spare-more
			}
		}
	}
	heights[focus] += spare
	return heights
}

func allOf(height int) [paneCount]int { return [paneCount]int(slices.Repeat([]int{height}, paneCount)) }

func stack(area rect, heights [paneCount]int) (rects [paneCount]rect) {
	for i, height := range heights {
		rects[i] = rect{area.x, area.y, area.w, height}
		area.y += height
	}
	return rects
}
