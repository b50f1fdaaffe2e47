package model

import (
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/pgsql"
)

// Edit is a change to one model's file. Its paths differ where the file moves.
type Edit struct{ Before, After File }

// edited applies splices that are in the order of the text.
func (m *Model) edited(splices []pgsql.Splice) Edit {
	text := m.source.text
	for _, s := range slices.Backward(splices) {
		text = text[:s.Start] + s.Text + text[s.End:]
	}
	if first, _, _ := strings.Cut(m.saved, "\n"); strings.HasSuffix(first, "\r") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return Edit{Before: File{m.File(), m.saved}, After: File{m.File(), text}}
}

// setKey writes a header entry in the header's own layout: on a line of its own, or in the row.
func (m *Model) setKey(key, value string) pgsql.Splice {
	written := key + " " + value
	if e, ok := m.header.find(key); ok {
		return pgsql.Splice{Start: e.start, End: e.end, Text: written}
	}
	if len(m.header.entries) == 0 {
		return pgsql.Splice{Start: m.header.opened, End: m.header.opened, Text: written}
	}
	last := m.header.entries[len(m.header.entries)-1]
	before := m.source.text[:last.start]
	if indent := before[len(strings.TrimRight(before, " \t\r\n")):]; strings.Contains(indent, "\n") {
		written = indent + written
	} else {
		written = " " + written
	}
	return pgsql.Splice{Start: last.end, End: last.end, Text: "," + written}
}

// Rename gives the edits that rename a model: its file moves, every reference follows, and a model
// that holds history declares where that is. The renamed model's edit is the first.
func (s *Set) Rename(from, to string) ([]Edit, []diag.Advisory, error) {
	m, err := s.Find(from)
	if err != nil {
		return nil, nil, err
	}
	if refusal := checkName(to); refusal != nil {
		return nil, nil, refusal
	}
	if taken := s.byName[to]; taken != nil {
		return nil, nil, diag.Refuse(BadName, "there is already a model %s", to).At(diag.Place{File: taken.File()}).WithHint("choose another name")
	}
	var header []pgsql.Splice
	var advisories []diag.Advisory
	if m.MigrateFrom.Name != "" && m.MigrateFrom != (Name{Name: to}) {
		advisories = append(advisories, diag.Warn(OriginReplaced, "%s now migrates from %s, so a target that never built %[2]s will not find the rows of %s",
			to, from, m.MigrateFrom.Name).WithHint("build every target before this rename, or remove migrate_from and let discovery find each target's latest table"))
	}
	if m.Kind.HoldsHistory() {
		header = append(header, m.setKey("migrate_from", pgsql.Ident(from)))
	}
	moved := m.edited(header)
	moved.After.Path = path.Join(path.Dir(m.File()), to+path.Ext(m.File()))

	edits := []Edit{moved}
	for _, reader := range s.Models {
		var refs []pgsql.Splice
		for _, ref := range reader.query.Refs {
			if ref.Name == from {
				refs = append(refs, pgsql.Splice{Start: reader.header.end + ref.Start, End: reader.header.end + ref.End, Text: ref.Renamed(to)})
			}
		}
		if refs != nil {
			edits = append(edits, reader.edited(refs))
		}
	}
	return edits, advisories, nil
}
