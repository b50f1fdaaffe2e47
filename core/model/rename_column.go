package model

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
)

// ListColumns names the columns of a model's query where its text does not, as with a * over a source table.
type ListColumns func(m *Model) ([]string, error)

// columnRenamer carries one column's new name through the models, upstream first.
type columnRenamer struct {
	Renaming
	list ListColumns
	// byHand is set where the model's query has the new name already.
	byHand bool
	// renamed has the models whose own column gets the new name, and columns each model's query after its edit.
	renamed map[*Model]bool
	columns map[*Model]pgsql.ModelColumns
}

// RenameColumn gives the edits that rename a model's column and keep its history. A model that
// reads it keeps its own column names, unless it passes the column on through a *. All keep their fingerprints.
func (s *Set) RenameColumn(name, from, to string, list ListColumns) ([]Edit, error) {
	m, err := s.Find(name)
	if err != nil {
		return nil, err
	}
	r := columnRenamer{Renaming: Renaming{identifier(from), identifier(to)}, list: list, renamed: map[*Model]bool{m: true}, columns: map[*Model]pgsql.ModelColumns{}}
	var edits []Edit
	for _, each := range s.Models {
		var splices []pgsql.Splice
		if each == m {
			splices, err = r.renameOutput(m)
		} else {
			splices, err = r.follow(each)
		}
		if err != nil {
			return nil, err
		}
		edit, err := r.edit(each, splices, each == m || each.Kind.HoldsHistory())
		if err != nil {
			return nil, err
		}
		if edit.After != edit.Before {
			edits = append(edits, edit)
		}
	}
	return edits, nil
}

func (r *columnRenamer) names(m *Model) ([]string, error) {
	if names := m.KnownColumns(); names != nil {
		return names, nil
	}
	return r.list(m)
}

// after describes the relations that a model reads, once they are edited.
func (r *columnRenamer) after(m *Model) func(i int) pgsql.ModelColumns {
	return func(i int) pgsql.ModelColumns { return m.Upstream[i].relationColumns(r.columns[m.Upstream[i]]) }
}

func (r *columnRenamer) renameOutput(m *Model) ([]pgsql.Splice, error) {
	switch {
	case r.To == "" || r.To == "*" || len(r.To) > longestName || strings.ContainsFunc(r.To, func(c rune) bool { return c < ' ' }):
		return nil, diag.Refuse(BadName, "a column's name has 1 to %d bytes and no control character, and is not *", longestName).WithHint("choose another name")
	case m.Kind == Snapshot && slices.ContainsFunc([]string{r.From, r.To}, func(name string) bool { return name == ValidFrom || name == ValidTo }):
		return nil, diag.Refuse(BadName, "a snapshot adds valid_from and valid_to itself").WithHint("choose another column or name")
	}
	names := m.Columns().Names()
	splices, ok := m.query.RenameOutput(r.after(m), nil, r.From, r.To)
	if !ok {
		var err error
		names, err = r.names(m)
		if err != nil {
			return nil, err
		}
	}
	hasOld, hasNew := ok || slices.Contains(names, r.From), slices.Contains(names, r.To)
	switch {
	case hasOld && hasNew:
		return nil, diag.Refuse(BadName, "%s already has a column %s", m.Name, r.To).At(diag.Place{File: m.File()}).WithHint("choose another name")
	case hasNew && !slices.Contains(m.RenamedColumns, r.Renaming):
		r.byHand = true
		return nil, nil
	case !hasOld:
		return nil, diag.Refuse(UnknownColumn, "%s has no column %s", m.Name, r.From).At(diag.Place{File: m.File()}).
			WithHint("%s", text.Suggest(r.From, names, "its columns are "+strings.Join(names, ", ")))
	case !ok:
		splices, _ = m.query.RenameOutput(r.after(m), names, r.From, r.To)
	}
	return splices, nil
}

// follow gives the changes that a model's query needs for the renames upstream of it.
func (r *columnRenamer) follow(m *Model) ([]pgsql.Splice, error) {
	renamed := func(i int) bool { return r.renamed[m.Upstream[i]] }
	if !slices.ContainsFunc(m.Upstream, func(upstream *Model) bool { return r.renamed[upstream] }) {
		return nil, nil
	}
	before := func(i int) pgsql.ModelColumns {
		if renamed(i) {
			return r.after(m)(i).Renamed(r.To, r.From)
		}
		return r.after(m)(i)
	}
	splices, passesOn, ok := m.query.FollowRename(before, renamed, r.From, r.To)
	if r.byHand && m.query.Mentions(r.To) && !m.query.Mentions(r.From) {
		splices, ok = nil, true
	} else if ok {
		ok = r.outline(m, splices) == m.query.Trace(before).Outline
	}
	if ok {
		r.renamed[m] = passesOn
		return splices, nil
	}
	splices = nil
	for i, upstream := range m.Upstream {
		if !renamed(i) {
			continue
		}
		names, err := r.names(upstream)
		if err != nil {
			return nil, err
		}
		names = upstream.relationColumns(pgsql.ModelColumns{}.With(names...)).Names()
		if at := slices.Index(names, r.From); at >= 0 {
			names[at] = r.To
		}
		splices = append(splices, m.query.ReadUnderOldName(i, names, r.From, r.To)...)
	}
	return splices, nil
}

// outline says what a model's query would mean with these changes. It is empty if that is no query.
func (r *columnRenamer) outline(m *Model, splices []pgsql.Splice) string {
	edited, err := parse(m.edited(m.inFile(splices)).After, m.namesModel)
	if err != nil {
		return ""
	}
	return edited.query.Trace(r.after(m)).Outline
}

// edit applies the changes to a model's query, and updates the column's name in its header.
func (r *columnRenamer) edit(m *Model, splices []pgsql.Splice, declare bool) (Edit, error) {
	header := m.editAudits(func(audit *Audit) {
		if audit.ModelColumn == r.From && r.renamed[m.Audited[audit.Model]] {
			audit.ModelColumn = r.To
		}
		if r.renamed[m] {
			if at := slices.Index(audit.Columns, r.From); at >= 0 {
				audit.Columns[at] = r.To
			}
			audit.Condition = pgsql.RenameInCondition(audit.Condition, r.From, r.To)
		}
	})
	if r.renamed[m] {
		for _, key := range m.columnKeys() {
			if at := slices.Index(key.columns, r.From); at >= 0 {
				written, _ := m.header.find(key.name)
				header = append(header, written.replace(at, pgsql.Ident(r.To)))
			}
		}
		if declare {
			header = append(header, m.declare(r.Renaming))
		}
	}
	edit, query := Edit{}, m.query
	if header != nil || splices != nil {
		edit = m.edited(header)
	}
	if splices != nil {
		declared, err := parse(edit.After, m.namesModel)
		if err != nil {
			return edit, err
		}
		rewritten, parsed, err := declared.Rewrite(splices, cmp.Or(m.keeps.mark, "renamed_columns"))
		if err != nil {
			return edit, err
		}
		edit.After, query = rewritten.After, parsed
	}
	r.columns[m] = query.Trace(r.after(m)).Columns
	return edit, nil
}

// declare adds an entry to renamed_columns.
func (m *Model) declare(renaming Renaming) pgsql.Splice {
	item := pgsql.Ident(renaming.From) + " " + pgsql.Ident(renaming.To)
	written, ok := m.header.find("renamed_columns")
	if ok && written.list {
		last := len(written.values) - 1
		return written.replace(last, written.values[last]+", "+item)
	}
	if ok {
		item = strings.Join(written.values, " ") + ", " + item
	}
	return m.setKey("renamed_columns", "["+item+"]")
}

// VersionBefore is the Version that the model had if nothing changed since but the names of these columns.
func (m *Model) VersionBefore(renamings []Renaming, of func(upstream *Model) string) string {
	earlier := m
	for _, r := range renamings {
		splices, ok := earlier.query.RenameOutput(func(i int) pgsql.ModelColumns { return m.Upstream[i].Columns() }, nil, r.To, r.From)
		edited, err := parse(earlier.edited(earlier.inFile(splices)).After, m.namesModel)
		if !ok || err != nil {
			return ""
		}
		earlier = edited
	}
	return m.version(earlier.shape(), of)
}
