package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// NoOnlineForm is the code for a change that blocks its table under --online, or is refused there.
const NoOnlineForm diag.Code = "no-online-form"

// nextTransaction commits, and starts a transaction whose reads depend on none of the session's settings.
func nextTransaction(isolation ddl.Text) ddl.Text {
	return "COMMIT; SET TRANSACTION ISOLATION LEVEL " + isolation + "; SET LOCAL row_security = off; " + ddl.LedgerCheck
}

// committing adds a block that commits as it goes. Its variables start with an underscore, to keep clear of columns' names.
func (w *Script) committing(table schema.ID, purpose string, declarations, body ddl.Text) *Step {
	step := w.step(nil, ddl.Housekeeping(declarations, body))
	step.Table, step.Purpose, step.Alone, step.Commits = table, purpose, true, true
	return step
}

// inBlock writes steps as PL/pgSQL statements, each on a new line.
func inBlock(indent int, steps []Step) ddl.Text {
	margin := ddl.Text("\n" + strings.Repeat("    ", indent))
	return ddl.Join(steps, "", func(step Step) ddl.Text { return margin + step.SQL + ";" })
}

// rowKey returns the columns by which batches find a table's rows: its primary key, or else any unique index on columns
// that are NOT NULL. It returns nil if there is none.
func rowKey(c *schema.Catalog, table schema.ID) []schema.ID {
	isNullable := func(id schema.ID) bool {
		return !c.Get(id).Column().NotNull && len(c.Dependents(id, schema.KindPrimaryKey)) == 0
	}
	for _, e := range slices.Concat(c.Children(table, schema.KindPrimaryKey), c.Children(table, schema.KindUnique|schema.KindIndex)) {
		columns := e.UniqueColumns()
		if len(columns) > 0 && !slices.ContainsFunc(columns, isNullable) && (e.Key() == nil || !e.Key().WithoutOverlaps) {
			return columns
		}
	}
	return nil
}

func refuseOnline(hint, why string, args ...any) error {
	if hint != "" {
		hint += "; or "
	}
	return diag.Refuse(NoOnlineForm, why, args...).WithHint("%srun this op without --online, which blocks the table", hint)
}

func refuseKeyless(c *schema.Catalog, table schema.ID) error {
	return refuseOnline("add one ahead of this op", "%s has no primary key and no unique index on NOT NULL columns, so a row that changes meanwhile cannot be found again", c.Path(table))
}
