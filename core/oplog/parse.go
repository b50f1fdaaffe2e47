package oplog

import (
	"cmp"
	"errors"
	"strings"

	"example.com/retrofit/core/base/diag"
)

const restoreHint = "fix the line, or put the file back from git"

// Parse reads an oplog's decoded text; file names it in messages. The lines are substrings of text.
// What a merge can leave behind is no error here: Check reports it. Payloads are not looked into.
func Parse(file, text string) (*Log, error) {
	count := min(strings.Count(text, "\n")+1, len(text)/(2*idDigits))
	p := parser{source: &source{
		file: file, text: text, newline: "\n",
		lines: make([]Line, 0, count), spans: make([]string, 0, count),
	}}
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		p.newline = "\r\n"
	}
	for p.end < len(text) {
		p.start, p.end = p.end, len(text)
		if n := strings.IndexByte(text[p.start:], '\n'); n >= 0 {
			p.end = p.start + n + 1
		}
		p.number++
		content := trim(text[p.start:p.end])
		if refusal := p.read(content); refusal != nil {
			return nil, cmp.Or(invisibleCause(content), refusal).At(diag.Place{File: file, Line: p.number, Text: firstLine(content)})
		}
	}
	if refusal := p.versions.complete(); refusal != nil {
		return nil, cmp.Or(invisibleCause(text), refusal).At(diag.Place{File: file, Line: 1})
	}
	if p.conflicts.open == '|' {
		// Every op after the marker has been passed over as the ancestor's.
		return nil, diag.Refuse(CodeMalformed, "a conflict's ||||||| section has no ======= after it").WithHint(restoreHint).
			At(diag.Place{File: file, Line: p.conflicts.found[len(p.conflicts.found)-1].Number})
	}
	p.engine, p.trailer = p.versions.engine(), p.takeSpan(len(text))
	log := newLog(p.engine, p.lines, p.source, false)
	log.markers = p.conflicts.found
	return log.diagnosed(), nil
}

type parser struct {
	*source
	versions   versions
	conflicts  markerReader
	start, end int // of the current line
	number     int
	// A span runs from spanStart; held is its part from before a conflict marker.
	spanStart int
	held      string
}

func (p *parser) read(content string) *diag.Refusal {
	if p.conflicts.skips(content, p.number) {
		p.held, p.spanStart = p.takeSpan(p.start), p.end
		return nil
	}
	if content == "" {
		return nil
	}
	if content[0] == '#' {
		isHeader, refusal := p.versions.read(content)
		if isHeader && len(p.lines) == 0 {
			p.header += p.takeSpan(p.end)
		}
		return refusal
	}
	if len(p.lines) == 0 {
		if refusal := p.versions.complete(); refusal != nil {
			return refusal
		}
	}
	line, err := ParseLine(content)
	if err != nil {
		return diag.Refuse(CodeMalformed, "%v", err).WithHint(restoreHint)
	}
	line.Number = p.number
	p.lines, p.spans = append(p.lines, line), append(p.spans, p.takeSpan(p.end))
	p.conflicts.saw(line)
	return nil
}

func (p *parser) takeSpan(end int) string {
	span := p.held + p.text[p.spanStart:end]
	p.held, p.spanStart = "", end
	return span
}

// ParseLine reads one op, with no line end or padding around it.
func ParseLine(text string) (Line, error) {
	var line Line
	r := PayloadReader{rest: text}
	line.Kind = r.word()
	if line.Kind == "" || !r.take('(') {
		return Line{}, errors.New("expected an op, such as Kind(opid, prev=opid, slot=value)")
	}
	var closed, ok bool
	r.rest, closed = strings.CutSuffix(r.rest, ")")
	if !closed {
		return Line{}, errors.New("the op does not end with a closing parenthesis")
	}
	line.ID, ok = r.opID()
	if !ok || line.ID == 0 {
		return Line{}, errors.New("expected an opid of 12 hex digits, not all zero")
	}
	ok = r.take(',')
	if ok {
		r.skipPadding()
		ok = r.word() == "prev" && r.take('=')
	}
	if !ok {
		return Line{}, errors.New("expected prev= after the opid")
	}
	line.Prev, ok = r.opID()
	if !ok {
		return Line{}, errors.New("expected 12 hex digits after prev=")
	}
	if !r.take(',') && r.rest != "" {
		return Line{}, r.expected("a comma after prev")
	}
	line.Payload = trim(r.rest)
	return line, nil
}

func (p *PayloadReader) opID() (OpID, bool) {
	p.skipPadding()
	if len(p.rest) < idDigits {
		return 0, false
	}
	id, ok := ParseOpID(p.rest[:idDigits])
	p.rest = p.rest[idDigits:]
	return id, ok
}

func trim(text string) string {
	for text != "" && isBlank(text[0]) {
		text = text[1:]
	}
	for text != "" && isBlank(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
