package history

import (
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// movedColumns holds, for each column that has changed tables, those that it has left.
//
// A column keeps its id when it moves, so an op from a branch that never saw the move still finds it, and would
// look for it in its old table.
type movedColumns map[schema.ID][]schema.ID

func movedIn(entries []Entry) movedColumns {
	moved := movedColumns{}
	for i := range entries {
		moved.note(entries[i].Changes)
	}
	return moved
}

// note reports whether some changes move a column.
func (m movedColumns) note(changes []schema.Change) (moves bool) {
	for _, change := range changes {
		if was, is := change.Before, change.After; was != nil && is != nil && was.Parent != is.Parent && is.Kind == schema.KindColumn {
			m[is.ID], moves = append(m[is.ID], was.Parent), true
		}
	}
	return moves
}

// run replays an op, and takes it back if it reads a column from a table that the column has left.
func (m movedColumns) run(tx *ops.Tx, line *ops.Decoded) ([]schema.Change, error) {
	changes, err := tx.ReplayDecoded(line)
	if m.note(changes) || len(m) == 0 {
		return changes, err
	}
	for _, change := range changes {
		if change.After == nil {
			continue
		}
		if column, table := m.stray(tx.Catalog, change.After); column != nil {
			refusal := diag.Refuse(ops.RuleExists, "%s has moved out of %s, where %s reads it", tx.Describe(column), tx.Path(table), tx.Describe(change.After))
			tx.Undo(changes)
			return nil, &ops.Violation{Refusal: refusal, Element: column.ID}
		}
	}
	return changes, err
}

func (m movedColumns) stray(c *schema.Catalog, e *schema.Element) (column *schema.Element, table schema.ID) {
	e.Walk(&schema.Walker{SQL: func(sql *schema.SQL) {
		for _, ref := range sql.Refs {
			left, moved := m[ref.Target], c.Get(ref.Target)
			if left == nil || moved == nil || !slices.Contains([]schema.RefForm{"col", "bare", "star", "item"}, ref.Form) {
				continue
			}
			tables := tablesFor(e, sql, ref)
			if at := slices.IndexFunc(left, func(id schema.ID) bool { return slices.Contains(tables, id) }); at >= 0 && !slices.Contains(tables, moved.Parent) {
				column, table = moved, left[at]
			}
		}
	}})
	return column, table
}

// tablesFor lists the tables that a column's ref may be read from: its source, where it records one, or else all that the SQL can reach.
func tablesFor(e *schema.Element, sql *schema.SQL, column schema.Ref) []schema.ID {
	number, _, _ := strings.Cut(column.Text, " ")
	source, _ := strconv.Atoi(number) // with no number it is 0, which matches no source
	tables, sources := []schema.ID{e.ID, e.Parent}, 0
	for _, ref := range sql.Refs {
		if ref.Form == "from" {
			sources++
			if sources == source && ref.Target != 0 {
				return []schema.ID{ref.Target}
			}
		}
		tables = append(tables, ref.Target)
	}
	return tables
}
