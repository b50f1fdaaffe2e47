package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/text"
)

// fold works out the rows that some of a table's files leave in it at the head. It is nil if there are no such files.
// lenient takes what can still be read of stale records.
func (s *Set) fold(t *timeline, table *schema.Element, takes func(Band) bool, lenient bool) (*folded, error) {
	records, err := s.locate(t.History, func(f *File) bool { return takes(f.Band) && f.tableIn(t.History) == table.ID })
	if err != nil || len(records) == 0 {
		return nil, err
	}
	f := newFolded(t.Catalog, table)
	d := &decider{timeline: t, forked: forks(t.History, records), whole: lastWhole(records), loaded: map[chain]*File{}}
	for _, o := range d.decide(records, len(t.Entries), takes).outcomes {
		switch {
		case o.Verdict == Omitted || o.Removal:
		case o.Verdict == Refused && (!lenient || o.Cause == Forked):
			return f, o.Refusal()
		default:
			if err := f.run(o.body, o.Whole); err != nil {
				return f, diag.Refuse(DoesNotFold, "the rows of %s cannot be worked out offline: %v", o.Title(), err).At(o.Place()).
					WithHint("load them into a database, and capture the table from there")
			}
		}
	}
	return f, nil
}

// Supersede makes each file that fills a table the whole of its chain, unless the rows are only to be added.
// Where there are rows before it, it is written so that it also brings a database that has those up to date.
// It goes before Anchor. prune also deletes the rows that are no longer there.
func (c *Capture) Supersede(h *history.History, existing *Set, adding, prune bool) (advisories []diag.Advisory, err error) {
	t := newTimeline(h)
	for _, file := range slices.Clone(c.files) {
		table := h.Catalog.Get(file.TableID)
		if table == nil || !file.Purpose.isState() || !file.fills || file.isSplit(c.files) {
			continue
		}
		file.Whole = !adding
		old, unfolded := existing.fold(t, table, func(b Band) bool { return b == file.Band }, true)
		if old == nil || diag.Is(unfolded, Stale) {
			if unfolded != nil {
				return nil, unfolded
			}
			continue
		}
		rows := newFolded(h.Catalog, table)
		var key []int
		if !c.interrupts(h.Catalog, file) && !slices.ContainsFunc(file.records, func(r *newRecord) bool { return rows.run(strings.Join(r.statements, "\n"), true) != nil }) {
			key = rows.key()
		}
		const unmatched = "the new rows of %s cannot be matched with the earlier ones, since they are not literal rows with a primary or unique key"
		switch {
		case key != nil:
		case adding:
			continue
		case file.Purpose == Ref:
			return nil, diag.Refuse(NoKey, unmatched, file.Table).WithHint("include a key's columns; or if no database has the earlier rows, delete their files first")
		default:
			file.Unmatched = true
			advisories = append(advisories, diag.Warn(NoKey, unmatched, file.Table).WithHint("they go only to databases that do not have the earlier ones"))
			continue
		}
		first := file.records[0]
		first.statements, file.records = rows.statements(key, family{ddl.Writer{Catalog: h.Catalog}}.refersToItself(table.ID)), file.records[:1]
		if adding {
			continue
		}
		missing, certain := old.without(rows, key)
		switch {
		case unfolded != nil || !certain:
			advisories = append(advisories, diag.Warn(RowsRemoved, "if %s had rows that this capture lacks, databases that have them keep them", file.Table))
		case len(missing) > 0 && prune:
			c.seq++
			file.records = append(file.records, &newRecord{
				anchor: first.anchor, seq: c.seq, removal: true, shapes: first.shapes, statements: old.deletions(missing, key),
			})
			advisories = append(advisories, diag.Warn(RowsRemoved, "migrate deletes %s of %s", text.Count(len(missing), "row"), file.Table))
		case len(missing) > 0:
			advisories = append(advisories, diag.Warn(RowsRemoved, "this capture lacks %s of %s: a snapshot leaves them out, and databases that have them keep them",
				text.Count(len(missing), "earlier row"), file.Table).WithHint("to have migrate delete them, delete the new file and capture again with --prune"))
		}
	}
	return advisories, nil
}

// interrupts reports whether rows that depend on what ran before them stand between a file's records, which then cannot be made one.
func (c *Capture) interrupts(catalog *schema.Catalog, file *newFile) bool {
	first, last := file.records[0].seq, file.records[len(file.records)-1].seq
	return first < last && slices.ContainsFunc(c.files, func(other *newFile) bool {
		return slices.ContainsFunc(other.records, func(r *newRecord) bool {
			return first < r.seq && r.seq <= last && slices.ContainsFunc(r.statements, func(text string) bool {
				return dependsOnOrder(catalog, other.SearchPath, text)
			})
		})
	})
}

// isSplit reports whether the source changed its search path between two of the table's records.
func (f *newFile) isSplit(files []*newFile) bool {
	return slices.ContainsFunc(files, func(other *newFile) bool { return other != f && other.TableID == f.TableID && other.Band == f.Band })
}

// without returns the rows whose keys other lacks, and whether that is sure.
func (f *folded) without(other *folded, key []int) (missing [][]string, certain bool) {
	kept, certain := map[string]bool{}, true
	for _, r := range other.rows {
		id, known := f.identity(r, key)
		kept[id], certain = true, certain && known
	}
	for _, r := range f.rows {
		id, known := f.identity(r, key)
		if certain = certain && known; !kept[id] {
			missing = append(missing, r)
		}
	}
	return missing, certain && (missing == nil || f.isComparable(key))
}

func (f *folded) deletions(rows [][]string, key []int) (statements []string) {
	for chunk := range slices.Chunk(rows, rowsPerInsert) {
		keys := make([]string, len(chunk))
		for i, r := range chunk {
			var values []string
			for _, position := range key {
				values = append(values, r[position])
			}
			keys[i] = "(" + strings.Join(values, ", ") + ")"
		}
		statements = append(statements, "DELETE FROM "+pgsql.Name(f.Catalog, f.table.ID)+" WHERE "+columnList(f.at(key))+" IN ("+strings.Join(keys, ", ")+");")
	}
	return statements
}

// Promote captures as reference rows what a label's chains, or with no label the migrations, leave in some tables.
// Unless the tables are named, those that have no such records are passed over.
func (c *Capture) Promote(author *history.Author, h *history.History, existing *Set, label string, tables []*schema.Element, named bool) error {
	source, takes := Band{Seed, label}, func(b Band) bool { return b.Label == label }
	if label == "" {
		source, takes = Band{Purpose: Unclassified}, func(b Band) bool { return b.Purpose != Seed }
	} else if err := existing.checkLabels([]string{label}); err != nil {
		return err
	}
	t := newTimeline(h)
	for _, table := range tables {
		has := func(takes func(Band) bool) bool {
			return slices.ContainsFunc(existing.Files, func(f *File) bool { return takes(f.Band) && f.tableIn(h) == table.ID })
		}
		if !named && !has(func(b Band) bool { return takes(b) && b.Purpose != Ref }) {
			continue
		}
		rows, err := existing.fold(t, table, takes, false)
		if err != nil {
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
		path := []string{h.Catalog.SchemaOf(table.ID).Name, schema.Public}
		if err := c.Add(author, Statement{Text: rows.statements(key, true)[0], SearchPath: slices.Compact(path)}); err != nil {
			return err
		}
		file := c.files[len(c.files)-1]
		if file.Whole = true; key == nil {
			file.Copies = source
		}
	}
	return nil
}

// IsEmpty reports whether nothing has been set aside.
func (c *Capture) IsEmpty() bool { return len(c.files) == 0 }
