package model

import (
	"path"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
)

// Edit is a change to one model's file. Its paths differ where the file moves.
type Edit struct{ Before, After File }

// edited applies splices to the file.
func (m *Model) edited(splices []pgsql.Splice) Edit {
	text := pgsql.Spliced(m.source.text, splices)
	if first, _, _ := strings.Cut(m.saved, "\n"); strings.HasSuffix(first, "\r") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return Edit{Before: File{m.File(), m.saved}, After: File{m.File(), text}}
}

// setKey sets a header entry, and keeps the header's layout: one entry per line, or all on one line.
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
func (s *Set) Rename(from, to string) ([]Edit, error) {
	m, err := s.Find(from)
	if err != nil {
		return nil, err
	}
	if refusal := checkName(to); refusal != nil {
		return nil, refusal
	}
	if taken := s.byName[to]; taken != nil {
		return nil, diag.Refuse(BadName, "there is already a model %s", to).At(diag.Place{File: taken.File()}).WithHint("choose another name")
	}
	header := m.renameInAudits(from, to)
	if m.Kind.HoldsHistory() {
		header = append(header, m.setKey("migrate_from", m.earlierNames()))
	}
	moved := m.edited(header)
	moved.After.Path = path.Join(path.Dir(m.File()), to+path.Ext(m.File()))

	edits := []Edit{moved}
	for _, reader := range s.Models {
		splices := reader.renameInAudits(from, to)
		for _, ref := range reader.query.Refs {
			if ref.Name == from {
				splices = append(splices, reader.inFile(ref.Renamed(to))...)
			}
		}
		if splices != nil && reader != m {
			edits = append(edits, reader.edited(splices))
		}
	}
	return edits, nil
}

// earlierNames is the value of migrate_from after a rename: the present name, then the earlier ones. After a
// rename back the list includes the model's own name, for the targets that never built the other.
func (m *Model) earlierNames() string {
	names := []string{pgsql.Ident(m.Name)}
	written, _ := m.header.find("migrate_from")
	for i, origin := range m.MigrateFrom {
		if origin != (Name{Name: m.Name}) {
			names = append(names, written.values[i])
		}
	}
	if len(names) == 1 {
		return names[0]
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func (m *Model) renameInAudits(from, to string) []pgsql.Splice {
	return m.editAudits(func(audit *Audit) {
		if audit.Model == from {
			audit.Model = to
		}
	})
}
