package main

import (
	"fmt"
	"html"
	"regexp"
	"strconv"
	"strings"
)

const cellWidth, cellHeight, margin = 9, 19, 14

// A dark terminal's colours.
const background, foreground = "#1b1e28", "#d6dae4"

var palette = [16]string{1: "#f2777a", 2: "#8fd18a", 3: "#f0c674", 4: "#3f69b8", 5: "#cf9be8", 6: "#6cc9d6", 15: "#ffffff"}

var styling = regexp.MustCompile("\x1b\\[([0-9;]*)m")

type style struct {
	ink, paper           string
	bold, faint, reverse bool
}

func (s *style) apply(codes string) {
	for code := range strings.SplitSeq(codes, ";") {
		switch n, _ := strconv.Atoi(code); {
		case n == 0:
			*s = style{}
		case n == 1:
			s.bold = true
		case n == 2:
			s.faint = true
		case n == 7:
			s.reverse = true
		case n >= 30 && n <= 39:
			s.ink = palette[n-30]
		case n >= 40 && n <= 49:
			s.paper = palette[n-40]
		case n >= 90 && n <= 97:
			s.ink = palette[n-82]
		}
	}
}

// strokes are the borders as paths from a cell's centre, since fonts leave gaps between such characters.
var strokes = map[rune]string{
	'│': "m0-9.5v19", '╭': "m4.5 0q-4.5 0-4.5 5v4.5", '╮': "m-4.5 0q4.5 0 4.5 5v4.5", '╰': "m4.5 0q-4.5 0-4.5-5v-4.5", '╯': "m-4.5 0q4.5 0 4.5-5v-4.5",
	'║': "m-1.5-9.5v19m3-19v19", '╔': "m4.5-1.5h-6v11m3 0v-8h3", '╗': "m-4.5-1.5h6v11m-3 0v-8h-3", '╚': "m4.5 1.5h-6v-11m3 0v8h3", '╝': "m-4.5 1.5h6v-11m-3 0v8h-3",
}

// pieces are the runs of a row that are drawn as one: a rule, another border character, or words.
var pieces = regexp.MustCompile(`─+|═+|[│╭╮╰╯║╔╗╚╝]|[^ ─═│╭╮╰╯║╔╗╚╝]+( [^ ─═│╭╮╰╯║╔╗╚╝]+)*| +`)

// svg draws a screen whose characters are each one cell wide.
func svg(screen string) string {
	var out strings.Builder
	width, height := columns*cellWidth+2*margin, rows*cellHeight+2*margin
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace" font-size="15">`+
		`<rect width="%[1]d" height="%[2]d" rx="8" fill="%s"/>`+"\n", width, height, background)
	var s style
	for row, line := range strings.Split(screen, "\n") {
		x, codes := margin, styling.FindAllStringSubmatch(line, -1)
		for i, text := range styling.Split(line, -1) {
			x = s.draw(&out, text, x, margin+row*cellHeight)
			if i < len(codes) {
				s.apply(codes[i][1])
			}
		}
		out.WriteString("\n")
	}
	return out.String() + "</svg>\n"
}

// draw writes a text in one style, and returns where it ends.
func (s style) draw(out *strings.Builder, text string, x, y int) int {
	if s.ink == "" {
		s.ink = foreground
	}
	if s.reverse {
		s.ink, s.paper = background, s.ink
	}
	if s.paper != "" && text != "" {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`, x, y, len([]rune(text))*cellWidth, cellHeight, s.paper)
	}
	more := map[bool]string{true: ` font-weight="bold"`}[s.bold] + map[bool]string{true: ` opacity=".55"`}[s.faint]
	for _, piece := range pieces.FindAllString(text, -1) {
		runes := []rune(piece)
		length, path := len(runes)*cellWidth, strokes[runes[0]]
		switch runes[0] {
		case '─':
			path = fmt.Sprintf("m-4.5 0h%d", length)
		case '═':
			path = fmt.Sprintf("m-4.5-1.5h%dm0 3h-%[1]d", length)
		}
		if path != "" {
			fmt.Fprintf(out, `<path d="M%d.5 %d.5%s" fill="none" stroke="%s"%s/>`, x+cellWidth/2, y+cellHeight/2, path, s.ink, more)
		} else if runes[0] != ' ' {
			fmt.Fprintf(out, `<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`, x, y+14, length, s.ink, more, html.EscapeString(piece))
		}
		x += length
	}
	return x
}
