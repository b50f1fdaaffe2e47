package data

import (
	"cmp"
	"errors"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Promote captures as reference rows what a label's chains, or with no label the migrations, leave in some tables.
// Unless the tables are named, those that have no such records are passed over.
func (c *Capture) Promote(author *history.Author, h *history.History, existing *Set, label string, tables []*schema.Element, named bool) error {
	source, takes := Band{Seed, label}, func(b Band) bool { return b.Label == label }
	if label == "" {
		source, takes = Band{Purpose: Unclassified}, func(b Band) bool { return b.Purpose != Seed }
	} else if err := existing.checkLabels([]string{label}); err != nil {
		return err
	}
	t := existing.timeline(h)
	for _, table := range tables {
		has := func(takes func(Band) bool) bool {
			return slices.ContainsFunc(existing.Files, func(f *File) bool { return takes(f.Band) && f.TableID == table.ID })
		}
		if !named && !has(func(b Band) bool { return takes(b) && b.Purpose != Ref }) {
			continue
		}
		rows, err := existing.fold(t, table, takes, false)
		if err := cmp.Or(err, existing.checkOtherWriters(h, table, takes)); err != nil {
			return err
		}
		name := qualifiedName(h.Catalog, table)
		if rows == nil || len(rows.rows) == 0 {
			return diag.Refuse(NothingToCapture, "those records leave no rows in %s", name).WithHint("see retrofit data list")
		}
		key := rows.key()
		if label == "" {
			key = nil
		} else if key == nil && has(func(b Band) bool { return b.Purpose == Ref }) {
			return diag.Refuse(NoKey, "the rows of %s give no primary or unique key, so they cannot replace its reference rows", name).
				WithHint("if no database has those, delete the table's ref files first")
		}
		path := slices.Compact([]string{h.Catalog.SchemaOf(table.ID).Name, schema.Public})
		old, _ := existing.fold(t, table, func(b Band) bool { return b.Purpose == Ref }, true) // as far as they can be read
		for _, text := range rows.statements(key, old, true) {
			if err := c.Add(author, Statement{Text: text, SearchPath: path, Settings: rows.settings}); err != nil {
				return err
			}
		}
		file := c.files[len(c.files)-1]
		file.Whole = true
		if key == nil {
			file.Copies = source
		}
	}
	return nil
}

// checkOtherWriters refuses where a record that is filed under another table, or under none, writes to a table.
func (s *Set) checkOtherWriters(h *history.History, table *schema.Element, takes func(Band) bool) error {
	records, err := s.locate(h, func(f *File) bool {
		return takes(f.Band) && f.TableID != table.ID && f.Mentions(func(id schema.ID) bool { return id == table.ID })
	})
	for _, r := range records {
		if slices.ContainsFunc(r.shapes, func(known shape) bool { return known.id == table.ID && writesTo(r.Body, known.name) }) {
			return unfoldable(table.Name, r.Place(), errors.New("only a database can tell what this statement does to them"))
		}
	}
	return err
}

// writesTo reports whether SQL, the bodies of DO blocks included, has a name where a statement names what it changes.
func writesTo(sql, name string) bool {
	var before syntax.Token
	expected, inList := false, false
	for t := range syntax.Scan(sql) {
		switch {
		case t.Kind == syntax.CommentToken, expected && t.IsAny("from", "only", "table"):
			continue
		case t.IsAny("into", "update", "delete", "truncate"):
			expected = true
		case t.Kind == syntax.StringToken && before.IsAny("do", "plpgsql") && writesTo(blockBody(t), name), expected && t.IsName() && t.Name() == name:
			return true
		default:
			expected, inList = inList && t.IsAny(".", ","), expected && t.IsName()
		}
		before = t
	}
	return false
}
