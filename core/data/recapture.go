package data

import (
	"errors"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// fold works out the rows that some of a table's files leave in it at the head. It is nil if there are no such files.
// lenient takes what can still be read of stale records.
func (s *Set) fold(t *timeline, table *schema.Element, takes func(Band) bool, lenient bool) (*folded, error) {
	records, err := s.locate(t.History, func(f *File) bool { return takes(f.Band) && f.TableID == table.ID })
	if err != nil || len(records) == 0 {
		return nil, err
	}
	return foldOutcomes(t.Catalog, table, t.decideAtEnd(records, takes), lenient)
}

func (t *timeline) decideAtEnd(records []located, loads func(Band) bool) []*Outcome {
	return newDecider(t, records, records, false).decide(records, len(t.Entries), loads).outcomes
}

func foldOutcomes(c *schema.Catalog, table *schema.Element, outcomes []*Outcome, lenient bool) (*folded, error) {
	f := newFolded(c, table)
	for _, o := range outcomes {
		switch {
		case o.Verdict == Omitted || o.Removal:
		case o.Verdict == Refused && (!lenient || o.Cause == Forked):
			return f, o.Refusal()
		default:
			if len(f.rows) > 0 && !slices.Equal(f.settings, o.Settings) {
				return f, unfoldable(o.Title(), o.Place(), errors.New("they were written under different settings, such as timezone or datestyle"))
			}
			f.settings = o.Settings
			if err := f.run(o.body, o.Whole); err != nil {
				return f, unfoldable(o.Title(), o.Place(), err)
			}
		}
	}
	return f, nil
}

func unfoldable(what string, at diag.Place, why error) error {
	return diag.Refuse(DoesNotFold, "the rows of %s cannot be worked out offline: %v", what, why).At(at).
		WithHint("load them into a database, and capture the table from there")
}

// Supersede makes each file that fills a table the whole of its chain, unless the rows are only to be added.
// Where a database may have rows before it, it is written so that it also brings those up to date.
// It goes before Anchor. prune also deletes the rows that are no longer there.
func (c *Capture) Supersede(author *history.Author, h *history.History, existing *Set, adding, prune bool) (advisories []diag.Advisory, err error) {
	t := existing.timeline(h)
	if !adding {
		if err := c.addEmptied(author, t, existing); err != nil {
			return nil, err
		}
	}
	for _, file := range slices.Clone(c.files) {
		table := h.Catalog.Get(file.TableID)
		if table == nil || !file.Purpose.isState() || !file.fills || file.isSplit(c.files) {
			continue
		}
		file.Whole = !adding
		old, unfolded := existing.fold(t, table, func(b Band) bool { return b == file.Band }, true)
		if diag.Is(unfolded, Stale) || old == nil && unfolded != nil {
			return nil, unfolded
		}
		isThere := file.live && file.Purpose == Ref
		if old == nil && (adding && !isThere || !existing.mayBeFilled(t, file)) {
			continue
		}
		rows, key := c.keyedRows(h.Catalog, file)
		const unmatched = "the new rows of %s cannot be matched with the earlier ones, since they are not literal rows with a primary or unique key"
		switch {
		case key == nil && isThere:
			return nil, diag.Refuse(NoKey, "no primary or unique key tells the rows of %s apart, so the database that they come from would get them twice", file.Table).
				WithHint("add a key that is not deferrable and has no NULLs, with retrofit op add AddPrimaryKey, and capture again")
		case adding && (key == nil || rows.meetsRows):
		case key == nil && old == nil:
			return nil, diag.Refuse(NoKey, unmatched, file.Table).
				WithHint("a migration or an op has filled the table: include a key's columns, or pass --append if no database has these rows")
		case key == nil && file.Purpose == Ref:
			return nil, diag.Refuse(NoKey, unmatched, file.Table).WithHint("include a key's columns; or if no database has the earlier rows, delete their files first")
		case key == nil:
			file.Unmatched = true
			advisories = append(advisories, diag.Warn(NoKey, unmatched, file.Table).WithHint("they go only to databases that do not have the earlier ones"))
		default:
			if adding {
				old = nil
			}
			file.records = file.records[:1]
			file.records[0].statements = rows.statements(key, old, rows.family().refersToItself(table.ID))
			if old != nil {
				advisories = append(advisories, c.resolveMissing(file, old, rows, key, unfolded == nil && slices.Equal(old.settings, file.Settings), prune)...)
			}
		}
	}
	return advisories, nil
}

// addEmptied gives a record with no statements to each table that has rows in its chain, and none in the database that was read.
func (c *Capture) addEmptied(author *history.Author, t *timeline, existing *Set) error {
	band := c.options.band(Ref)
	for _, id := range c.empty {
		table := t.Catalog.Get(id)
		if old, unfolded := existing.fold(t, table, func(b Band) bool { return b == band }, true); !band.Purpose.isState() || old == nil || len(old.rows) == 0 && unfolded == nil {
			continue
		}
		home := t.Catalog.SchemaOf(id)
		if err := c.open(author, home); err != nil {
			return err
		}
		file := c.file(t.Catalog, home, table, band, Statement{live: true})
		c.seq++
		c.last = &newRecord{anchor: c.anchor, seq: c.seq, shapes: []shape{shapeOf(t.Catalog, table)}}
		file.fills, file.records = true, append(file.records, c.last)
	}
	return nil
}

// mayBeFilled reports whether databases may have rows in a table whose chain has none:
// they were read from one, a migration wrote them, or an op moved them there.
func (s *Set) mayBeFilled(t *timeline, file *newFile) bool {
	written := func(f *File) bool { return !f.Purpose.isState() && f.TableID == file.TableID }
	return file.Purpose == Ref && (file.live || slices.ContainsFunc(s.Files, written)) || t.createdWithRows()[file.TableID]
}

// keyedRows returns the rows that a file leaves in an empty table, and their key; that is nil if either cannot be known.
func (c *Capture) keyedRows(catalog *schema.Catalog, file *newFile) (*folded, []int) {
	rows := newFolded(catalog, catalog.Get(file.TableID))
	if c.interrupts(catalog, file) || slices.ContainsFunc(file.records, func(r *newRecord) bool { return rows.run(r.body(), true) != nil }) {
		return rows, nil
	}
	return rows, rows.key()
}

// resolveMissing says what becomes of the earlier rows that a capture lacks, and to prune adds the records that remove them.
func (c *Capture) resolveMissing(file *newFile, old, rows *folded, key []int, oldIsWhole, prune bool) []diag.Advisory {
	missing, certain := old.without(rows, key)
	switch {
	case !oldIsWhole || !certain:
		return []diag.Advisory{diag.Warn(RowsRemoved, "if %s had rows that this capture lacks, databases that have them keep them", file.Table)}
	case len(missing) == 0:
		return nil
	case !prune:
		return []diag.Advisory{diag.Warn(RowsRemoved, "this capture lacks %s of %s: a snapshot leaves them out, and databases that have them keep them",
			text.Count(len(missing), "earlier row"), file.Table).WithHint("to have migrate delete them, delete the new file and capture again with --prune")}
	}
	var advisories []diag.Advisory
	add := func(rekey bool, statements []string, does string, count int) {
		if count > 0 {
			c.seq++
			first := file.records[0]
			file.records = append(file.records, &newRecord{anchor: first.anchor, seq: c.seq, removal: true, rekey: rekey, shapes: first.shapes, statements: statements})
			advisories = append(advisories, diag.Warn(RowsRemoved, "migrate %s %s of %s", does, text.Count(count, "row"), file.Table))
		}
	}
	if rows.family().isReferenced(file.TableID) {
		var updates []string
		updates, missing = old.rekeyings(rows, missing, key)
		add(true, updates, "gives a new key to", len(updates))
	}
	add(false, old.deletions(missing, key), "deletes", len(missing))
	return advisories
}

// interrupts reports whether order-dependent rows come between a file's records, which then cannot be combined into one.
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

// isSplit reports whether the source changed its search path or settings between two of the table's records.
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
		certain = certain && known
		if !kept[id] {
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
