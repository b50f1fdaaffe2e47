package built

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

// Reshaping is what a table needs before it can take its query's rows.
type Reshaping struct {
	Added   []string
	Actions []string // of one ALTER TABLE
}

// Reshape compares a table's columns with its query's under the model's on_schema_change.
// The error says why they cannot be made to fit. Moves and builds both go by this.
func Reshape(have, want Columns, c *model.Config) (Reshaping, error) {
	var r Reshaping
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
			if c.OnSchemaChange != model.IgnoreChange {
				r.Added = append(r.Added, w.Name)
				r.Actions = append(r.Actions, "ADD COLUMN "+pgsql.Ident(w.Name)+" "+w.SQL)
			}
		case h.Type == w.Type:
		case c.Kind == model.Snapshot && (h.Category != Strings || w.Category != Strings || wider(h.Type, w.Type) != h.SQL):
			return r, fmt.Errorf("its column %s is %s and the query's is %s, and a snapshot allows only a string that still fits", w.Name, h.SQL, w.SQL)
		case h.OID != w.OID && (h.Category != w.Category || !slices.Contains([]string{Numbers, Times, Strings}, h.Category)):
			return r, fmt.Errorf("its column %s is %s and the query's is %s, of another type family", w.Name, h.SQL, w.SQL)
		default:
			// An insert would round or refuse what does not fit, so the column grows first.
			if to := wider(h.Type, w.Type); to != h.SQL {
				differences = append(differences, fmt.Sprintf("%s goes from %s to %s", w.Name, h.SQL, w.SQL))
				if c.OnSchemaChange != model.IgnoreChange {
					r.Actions = append(r.Actions, "ALTER COLUMN "+pgsql.Ident(w.Name)+" TYPE "+to)
				}
			}
		}
	}
	for _, h := range have.Stored() {
		if _, ok := want.Find(h.Name); !ok && !slices.Contains(required, h.Name) {
			differences = append(differences, h.Name+" is gone")
			if c.OnSchemaChange == model.SyncAllColumns {
				r.Actions = append(r.Actions, "DROP COLUMN "+pgsql.Ident(h.Name))
			}
		}
	}
	if c.OnSchemaChange == model.FailOnChange && differences != nil {
		return r, fmt.Errorf("its columns differ from the query's under on_schema_change fail: %s", strings.Join(differences, ", "))
	}
	return r, nil
}

// ladders list types that each hold every value of those before them.
var ladders = [][]uint32{
	{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID},
	{pgtype.Int2OID, pgtype.Float4OID, pgtype.Float8OID},
	{pgtype.Int4OID, pgtype.Float8OID},
	{pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID},
	{pgtype.TimeOID, pgtype.TimetzOID},
}

// wider is a type for the values of both. It is have wherever that will do.
func wider(have, want Type) string {
	for _, ladder := range ladders {
		if h, w := slices.Index(ladder, have.OID), slices.Index(ladder, want.OID); h >= 0 && w >= 0 && h != w {
			return pick(h > w, have.SQL, want.SQL)
		}
	}
	unbounded := have.Modifier < 0
	longer := unbounded || want.Modifier >= 0 && have.Modifier >= want.Modifier
	switch {
	case have.Category == Numbers:
		return pick(unbounded && have.OID == pgtype.NumericOID, have.SQL, "numeric")
	case have.Category == Strings && have.OID != want.OID:
		return pick(longer && have.OID != pgtype.NameOID, have.SQL, "text")
	case have.OID == want.OID:
		return pick(longer, have.SQL, want.SQL)
	}
	return have.SQL
}

func pick(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}
