package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/pgsql"
)

// The families within which a column may change its type.
const (
	Numbers = "N"
	Times   = "D"
	Strings = "S"
)

// PseudoTypes is the category of types that no relation's column can have, such as record.
const PseudoTypes = "P"

// Change is what happens to a column.
type Change string

// The changes.
const (
	Added   Change = "added"
	Renamed Change = "renamed"
	Retyped Change = "retyped"
	Dropped Change = "dropped"
	// Kept is a column that the query no longer selects, and Ignored a new one that the table does not get.
	Kept    Change = "kept"
	Ignored Change = "ignored"
	// Refilled is a rename to a name that the table has too: that column gets the other's values.
	Refilled Change = "refilled"
)

// ColumnChange is what a build does to one column of a relation.
type ColumnChange struct {
	Change Change `json:"change"`
	Column string `json:"column"`
	Type   string `json:"type,omitempty"`
	// From is the earlier name or type.
	From string `json:"from,omitempty"`
	// Discovery says how a rename is known, as for a move.
	Discovery string `json:"discovery,omitempty"`
	// Archives is set where values are dropped or rewritten, so that the table is archived first.
	Archives bool `json:"archives,omitempty"`
}

func (c ColumnChange) String() string {
	text := c.Column + " " + c.Type
	switch c.Change {
	case Renamed:
		text = fmt.Sprintf("%s -> %s (%s)", c.From, c.Column, c.Discovery)
	case Refilled:
		text = fmt.Sprintf("%s from %s (%s)", c.Column, c.From, c.Discovery)
	case Retyped:
		text = fmt.Sprintf("%s: %s -> %s", c.Column, c.From, c.Type)
	case Kept:
		text += ": no longer selected, so NULL in new rows"
	case Ignored:
		text += ": left out under on_schema_change ignore"
	}
	if c.Archives {
		text += "; the old values are archived"
	}
	return text
}

// Reshaping is what a table needs before it can take its query's rows.
type Reshaping struct {
	Changes []ColumnChange
	Actions []string // of one ALTER TABLE
	// Columns are the table's after that.
	Columns Columns
}

// Replacing lists the changes where a relation is recreated with other columns.
func Replacing(have, want Columns) (changes []ColumnChange) {
	for _, w := range want {
		if h, ok := have.Find(w.Name); !ok {
			changes = append(changes, ColumnChange{Change: Added, Column: w.Name, Type: w.SQL})
		} else if h.Type != w.Type {
			changes = append(changes, ColumnChange{Change: Retyped, Column: w.Name, Type: w.SQL, From: h.SQL})
		}
	}
	for _, h := range have {
		if _, ok := want.Find(h.Name); !ok {
			changes = append(changes, ColumnChange{Change: Dropped, Column: h.Name, Type: h.SQL})
		}
	}
	return changes
}

// Reshape compares a table's columns with its query's under the model's on_schema_change.
// The error says why they cannot be made to fit. Moves and builds both go by this.
func Reshape(have, want Columns, c *model.Config) (Reshaping, error) {
	r := Reshaping{Columns: slices.Clone(have)}
	var differences []string
	required := c.Tracked()
	if c.Kind == model.Snapshot {
		required = append(required, model.ValidFrom, model.ValidTo)
	}
	for _, name := range required {
		if _, ok := have.Find(name); !ok {
			return r, fmt.Errorf("it has no column %s, by which its rows are tracked", name)
		}
	}
	for _, w := range want {
		h, ok := have.Find(w.Name)
		switch {
		case !ok:
			differences = append(differences, w.Name+" is new")
			change := ColumnChange{Change: Ignored, Column: w.Name, Type: w.SQL}
			if c.OnSchemaChange != model.IgnoreChange {
				change.Change, r.Columns = Added, append(r.Columns, w)
				r.Actions = append(r.Actions, "ADD COLUMN "+pgsql.Ident(w.Name)+" "+w.SQL)
			}
			r.Changes = append(r.Changes, change)
		case h.Type == w.Type:
		case c.Kind == model.Snapshot && (h.Category != Strings || w.Category != Strings || wider(h.Type, w.Type) != h.Type):
			return r, fmt.Errorf("its column %s is %s and the query's is %s, and a snapshot allows only a string that still fits", w.Name, h.SQL, w.SQL)
		case h.OID != w.OID && (h.Category != w.Category || !slices.Contains([]string{Numbers, Times, Strings}, h.Category)):
			return r, fmt.Errorf("its column %s is %s and the query's is %s, of another type family", w.Name, h.SQL, w.SQL)
		default:
			// An insert would round or refuse what does not fit, so the column grows first.
			if to := wider(h.Type, w.Type); to != h.Type {
				differences = append(differences, fmt.Sprintf("%s goes from %s to %s", w.Name, h.SQL, w.SQL))
				if c.OnSchemaChange != model.IgnoreChange {
					r.Actions = append(r.Actions, "ALTER COLUMN "+pgsql.Ident(w.Name)+" TYPE "+to.SQL)
					r.Columns[slices.Index(have, h)].Type = to
					r.Changes = append(r.Changes, ColumnChange{Change: Retyped, Column: w.Name, Type: to.SQL, From: h.SQL, Archives: rewritesValues(h.Type, to)})
				}
			}
		}
	}
	for _, h := range have.Stored() {
		if _, ok := want.Find(h.Name); !ok && !slices.Contains(required, h.Name) {
			differences = append(differences, h.Name+" is gone")
			change := ColumnChange{Change: Kept, Column: h.Name, Type: h.SQL}
			if c.OnSchemaChange == model.SyncAllColumns {
				change.Change, change.Archives = Dropped, true
				r.Actions = append(r.Actions, "DROP COLUMN "+pgsql.Ident(h.Name))
				r.Columns = slices.DeleteFunc(r.Columns, func(c Column) bool { return c.Name == h.Name })
			}
			r.Changes = append(r.Changes, change)
		}
	}
	if c.OnSchemaChange == model.FailOnChange && differences != nil {
		return r, fmt.Errorf("its columns differ from the query's under on_schema_change fail: %s", strings.Join(differences, ", "))
	}
	return r, nil
}

// wideningOrders are lists of types in which each type can hold every value of those before it.
var wideningOrders = [][]uint32{
	{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID},
	{pgtype.Int2OID, pgtype.Float4OID, pgtype.Float8OID},
	{pgtype.Int4OID, pgtype.Float8OID},
	{pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID},
	{pgtype.TimeOID, pgtype.TimetzOID},
}

// Types that a column gets whatever its query says.
var (
	anyNumeric  = Type{pgtype.NumericOID, -1, Numbers, "numeric"}
	Timestamptz = Type{pgtype.TimestamptzOID, -1, Times, "timestamp with time zone"}
	anyText     = Type{pgtype.TextOID, -1, Strings, "text"}
)

// wider is a type for the values of both. It is have wherever that will do.
func wider(have, want Type) Type {
	for _, order := range wideningOrders {
		if h, w := slices.Index(order, have.OID), slices.Index(order, want.OID); h >= 0 && w >= 0 && h != w {
			return pick(h > w, have, want)
		}
	}
	unbounded := have.Modifier < 0
	longer := unbounded || want.Modifier >= 0 && have.Modifier >= want.Modifier
	switch {
	case have.Category == Numbers:
		return anyNumeric
	case have.Category == Strings && have.OID != want.OID:
		return pick(longer && have.OID != pgtype.NameOID, have, anyText)
	case have.OID == want.OID:
		return pick(longer, have, want)
	}
	return have
}

func pick(first bool, a, b Type) Type {
	if first {
		return a
	}
	return b
}

// rewritesValues reports whether a widening may change what a value means or how it reads: a time
// gets a zone, a float is rounded to decimal digits or shows more of them, a char loses its padding.
func rewritesValues(from, to Type) bool {
	lossy := []uint32{pgtype.Float4OID, pgtype.Float8OID, pgtype.BPCharOID, moneyOID}
	return slices.Contains(lossy, from.OID) || from.OID != to.OID && (to.OID == pgtype.TimestamptzOID || to.OID == pgtype.TimetzOID)
}

const moneyOID = 790
