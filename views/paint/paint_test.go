package paint

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func anyLine(t *rapid.T, label string) (line Line) {
	words := rapid.SliceOf(rapid.SampledFrom([]string{"a", "word", " ", "  ", "東京", "e\u0301", "👩‍👩‍👧", "\x1b[2J", "\t", "\xff"}))
	for i, span := range rapid.SliceOfN(words, 0, 4).Draw(t, label) {
		line = Join(line, Style(i).Of(strings.Join(span, "")))
	}
	return line
}

func TestLinesKeepToTheirWidth(t *testing.T) {
	theme := NewTheme(true)
	rapid.Check(t, func(t *rapid.T) {
		line, top, cells := anyLine(t, "line"), anyLine(t, "top"), rapid.IntRange(4, 40).Draw(t, "cells")
		for _, fitted := range []Line{line.Fit(cells), Spread(line, top, cells), line.Fit(cells).Over(1, top.Fit(cells/2))} {
			if got := ansi.StringWidth(theme.Render(fitted)); got != cells {
				t.Fatalf("%q takes %d cells", fitted, got)
			}
		}
		var all string
		for _, row := range line.Wrap(cells, 2) {
			all += row.String()
			if row.Width() > cells {
				t.Fatalf("the row %q is too wide", row)
			}
		}
		if strings.ReplaceAll(all, " ", "") != strings.ReplaceAll(line.String(), " ", "") {
			t.Fatalf("wrapping made %q of %q", all, line)
		}
	})
}

func TestHighlightingKeepsTheText(t *testing.T) {
	lines := SQL("SELECT 'a\nb', 1 -- why\r\n\tFROM t;\n")
	if len(lines) != 3 || lines[1].String() != "b', 1 -- why" || lines[2].String() != "    FROM t;" {
		t.Fatalf("%q", lines)
	}
	if keyword, text := lines[0][0], lines[1][0]; keyword.Style != Magenta || text.Style != Green {
		t.Fatalf("%v", lines)
	}
}
