package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

const (
	exitDone        = 0
	exitRefused     = 1
	exitAttention   = 2
	exitInterrupted = 130
)

// quotedLineLimit keeps a refusal readable when the line at fault is a whole dump.
const quotedLineLimit = 240

var errInterrupted = diag.Refuse("interrupted", "stopped on request").WithHint("run the command again")

// printer is the only writer of stdout and stderr. A verb gives each result as text and as JSON, and the printer keeps
// the one that --as asks for.
type printer struct {
	json bool
	// terminal is whether a person is looking at stdout.
	terminal bool

	stdout    *bufio.Writer
	stderr    io.Writer
	summary   map[string]any
	attention bool
	failure   error
}

func newPrinter(stdout, stderr io.Writer) *printer {
	file, isFile := stdout.(*os.File)
	return &printer{
		terminal: isFile && term.IsTerminal(int(file.Fd())),
		stdout:   bufio.NewWriterSize(stdout, 1<<16), stderr: stderr, summary: map[string]any{},
	}
}

// line prints one line of a result, in text mode.
func (p *printer) line(format string, args ...any) {
	if !p.json {
		p.stdout.WriteString(text.EscapeLine(fmt.Sprintf(format, args...)) + "\n")
	}
}

// table prints rows with their columns aligned, in text mode.
func (p *printer) table(rows [][]string) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, text.EscapeLine(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	columns.Flush()
	for row := range strings.Lines(aligned.String()) {
		p.line("%s", strings.TrimRight(row, " \n"))
	}
}

// sql prints a script, or a piece of one, in text mode. A file or a pipe gets it byte for byte.
func (p *printer) sql(script string) {
	if p.terminal {
		script = text.Escape(script)
	}
	if !p.json {
		p.stdout.WriteString(script)
	}
}

// remark prints one line about the run on stderr, in text mode.
func (p *printer) remark(format string, args ...any) {
	if !p.json {
		p.flush()
		fmt.Fprintln(p.stderr, text.EscapeLine(text.Redact(fmt.Sprintf(format, args...))))
	}
}

// record prints a struct or a map as one record, in JSON mode. Its own fields must not include "type".
func (p *printer) record(kind string, value any) {
	if !p.json {
		return
	}
	var fields bytes.Buffer
	encoder := json.NewEncoder(&fields)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil || fields.Bytes()[0] != '{' {
		p.failure = errors.Join(fmt.Errorf("a %s record cannot be written as a JSON object", kind), err)
		return
	}
	fmt.Fprintf(p.stdout, `{"type":%q`, kind)
	if fields.Bytes()[1] != '}' {
		p.stdout.WriteByte(',')
	}
	p.stdout.Write(fields.Bytes()[1:])
}

// set adds a field to the final ok record.
func (p *printer) set(field string, value any) { p.summary[field] = value }

// needsAttention makes a run that succeeds exit with 2.
func (p *printer) needsAttention() { p.attention = true }

// advise prints advisories: on stderr, or as records.
func (p *printer) advise(advisories ...diag.Advisory) {
	for _, a := range advisories {
		a.Message, a.Hint, a.Text = text.Redact(a.Message), text.Redact(a.Hint), text.Redact(a.Text)
		p.record("advisory", a)
		p.diagnostic(string(a.Level), a.Code, a.Message, a.Place, a.Hint)
	}
}

func (p *printer) diagnostic(level string, code diag.Code, message string, place diag.Place, hint string) {
	for i, line := range strings.Split(message, "\n") {
		if i == 0 {
			p.remark("%s: %s: %s", level, code, line)
		} else {
			p.remark("  %s", line)
		}
	}
	quoted, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(place.Text, "\t", " ")), "\n")
	quoted = strings.TrimSpace(quoted)
	if len(quoted) > quotedLineLimit {
		quoted = strings.ToValidUTF8(quoted[:quotedLineLimit], "") + "…"
	}
	if at := strings.Trim(place.String()+": "+quoted, ": "); at != "" {
		p.remark("  at %s", at)
	}
	if hint != "" {
		p.remark("hint: %s", hint)
	}
}

// flush sends what is waiting. A verb that reports progress calls it after each step.
func (p *printer) flush() { _ = p.stdout.Flush() } // the error stays in the writer for finish

// finish prints the terminal record or the refusal, and returns the exit code.
// A closed pipe never gets this far: SIGPIPE ends the process quietly, as it does any filter.
func (p *printer) finish(err error, ran bool) int {
	code := exitDone
	if err == nil {
		err = p.failure
	}
	switch {
	case err != nil:
		code = exitRefused
		if errors.Is(err, errInterrupted) {
			code = exitInterrupted
		}
		r := *diag.From(err)
		r.Message, r.Hint, r.Text = text.Redact(r.Message), text.Redact(r.Hint), text.Redact(r.Text)
		p.record("failed", r)
		p.diagnostic("error", r.Code, r.Message, r.Place, r.Hint)
	case ran:
		fields := maps.Clone(p.summary)
		if p.attention {
			code, fields["attention"] = exitAttention, true
		}
		p.record("ok", fields)
	}
	if err := p.stdout.Flush(); err != nil {
		fmt.Fprintf(p.stderr, "error: output-failed: %v\nhint: the output is incomplete; do not use it\n", err)
		return exitRefused
	}
	return code
}
