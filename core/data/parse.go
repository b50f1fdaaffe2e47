package data

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A data file is SQL, with comments of these kinds between its statements.
const (
	directivePrefix = "-- retrofit-"
	fileDirective   = "data"
	tableDirective  = "table"
	nameDirective   = "name"
	recordDirective = "record"
	format          = "1"
)

// File is one data file: one table's records on one band, from one run of import or capture.
type File struct {
	Path string
	Header
	// Records parses the records. That is left until they are wanted, since a seed can be large.
	Records func() ([]*Record, error)

	text string
}

// Parse reads the header of a data file.
func Parse(path, text string) (*File, error) {
	text = syntax.WithLineFeeds(text)
	f := &File{Path: path, text: text}
	first, _, _ := strings.Cut(strings.TrimLeft(text, " \t\r\n"), "\n")
	kind, s := directive(first)
	if kind != fileDirective {
		return nil, diag.Refuse(FileInvalid, "%s does not start with %s%s:", path, directivePrefix, fileDirective).
			At(diag.Place{File: path, Line: 1}).WithHint("move it out of the data folder, and bring its rows in with retrofit data capture")
	}
	if version := s.text("format"); version != format && s.err == nil {
		return nil, diag.Refuse(FileInvalid, "%s has format %q, and this retrofit reads format %s", path, version, format).WithHint("upgrade retrofit")
	}
	f.Header = Header{
		Log: s.text("log"), Table: s.text("table"), TableID: id(s, "id", schema.ParseID),
		Band: s.band("purpose", "label"), Follows: id(s, "follows", oplog.ParseOpID),
		Whole: s.flag("whole"), Unmatched: s.flag("unmatched"), IncludesTriggerEffects: s.flag("settled"), Copies: s.band("copies", "copies_label"),
		Settings: s.settings(),
	}
	for _, name := range s.take("search_path").Items {
		f.SearchPath = append(f.SearchPath, name.Text)
	}
	s.require(f.Log != "" && f.Purpose != "", "log and purpose are required")
	s.require(f.Purpose != Seed || f.Label != "", "a seed needs a label")
	if err := s.done(); err != nil {
		return nil, f.invalid(1, first, err)
	}
	f.Records = sync.OnceValues(func() ([]*Record, error) { return f.parseRecords(text) })
	return f, nil
}

// Mentions reports, without parsing the records, whether one of them may know a table that passes a test.
func (f *File) Mentions(test func(schema.ID) bool) bool {
	const marker = directivePrefix + tableDirective + ": id="
	for rest, found := f.text, true; found; {
		_, rest, found = strings.Cut(rest, marker)
		if found {
			if id, ok := schema.ParseID(rest[:min(12, len(rest))]); !ok || test(id) {
				return true
			}
		}
	}
	return false
}

func (f *File) invalid(line int, text string, err error) error {
	return diag.Refuse(FileInvalid, "%v", err).At(diag.Place{File: f.Path, Line: line, Text: text}).
		WithHint("restore the file with git, or delete it and capture its rows again")
}

// parseRecords looks for directives only between statements, so a row that looks like one stays a row.
func (f *File) parseRecords(text string) ([]*Record, error) {
	var records []*Record
	var shapes, names []shape
	readGap := func(from, to int) error {
		if !strings.Contains(text[from:to], directivePrefix) {
			return nil
		}
		for comment := range syntax.Scan(text[from:to]) {
			kind, s := directive(comment.Text)
			switch kind {
			case "", fileDirective:
				continue
			case tableDirective:
				next := s.shape("columns")
				shapes = append(slices.DeleteFunc(slices.Clone(shapes), func(old shape) bool {
					return old.id == next.id || old.schema == next.schema && old.name == next.name
				}), next)
			case nameDirective:
				names = append(names, s.shape("parts"))
			case recordDirective:
				r := &Record{File: f, Anchor: id(s, "anchor", oplog.ParseOpID), Removal: s.flag("removal"), Rekey: s.flag("rekey"), shapes: shapes, names: names}
				r.recodes, r.repeats, r.shares, r.after = s.opids("recodes"), s.opids("repeats"), s.opids("shares"), s.opids("after")
				seq, err := strconv.Atoi(s.text("seq"))
				s.require(err == nil && r.Anchor != 0, "a record needs an anchor and a seq")
				r.Seq, records, shapes, names = seq, append(records, r), nil, nil
			default:
				s.require(false, "unknown directive "+kind)
			}
			if err := s.done(); err != nil {
				return f.invalid(1+strings.Count(text[:from+comment.At], "\n"), comment.Text, err)
			}
		}
		return nil
	}
	start, end := 0, 0
	for stmt, err := range syntax.Statements(text) {
		if err != nil {
			refusal := diag.From(err)
			return nil, f.invalid(refusal.Line, refusal.Text, errors.New(refusal.Message))
		}
		if err := readGap(end, stmt.At); err != nil {
			return nil, err
		}
		end = stmt.End
		switch {
		case stmt.Meta || strings.HasPrefix(stmt.Text, "<<<<<<<"):
			return nil, f.invalid(stmt.Line, stmt.Place().Text, errors.New("this is not SQL"))
		case records == nil && (strings.HasPrefix(stmt.Text, setSearchPath) || slices.Contains(f.Settings.After(nil), stmt.Text)):
			continue
		case records == nil:
			return nil, f.invalid(stmt.Line, stmt.Place().Text, errors.New("this statement comes before any record, so no script would carry it"))
		}
		r := records[len(records)-1]
		if r.Statements == 0 {
			start, r.Line = stmt.At, stmt.Line
		}
		r.Body = text[start:end]
		r.Statements++
	}
	if err := readGap(end, len(text)); err != nil {
		return nil, err
	}
	return records, nil
}
