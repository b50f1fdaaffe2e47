package core

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/inspect"
)

// StepBlocked is the code of the warning that an object which the oplog lacks would stop a pending step.
const StepBlocked diag.Code = "step-blocked"

// warnOfBlockers names what the target has, and the oplog lacks, that depends on something that the pending steps drop or retype.
func (plan *TargetPlan) warnOfBlockers(ctx context.Context, conn *pgx.Conn, remakesModelViews bool) error {
	if len(plan.Script.Remade)+len(plan.Script.Dropped) == 0 {
		return nil
	}
	start := plan.History.CursorAt(plan.Window[0]).Seek(plan.Window[0])
	remade, err := inspect.Dependents(ctx, conn, string(ops.ReferencedRows(start, plan.Script.Remade)))
	if err != nil {
		return err
	}
	dropped, err := inspect.Dependents(ctx, conn, string(ops.ReferencedRows(start, plan.Script.Dropped)))
	if err != nil {
		return err
	}
	// PostgreSQL converts a constraint along with its column.
	remade = slices.DeleteFunc(remade, func(d inspect.Dependent) bool {
		return isRecorded(start, d) || d.Type == "table constraint" && d.Direct
	})
	dropped = slices.DeleteFunc(dropped, func(d inspect.Dependent) bool { return isRecorded(start, d) || !d.Direct })
	if remakesModelViews && len(remade) > 0 {
		remade, err = withoutModelViews(ctx, conn, remade)
		if err != nil {
			return err
		}
	}
	for _, d := range slices.Concat(remade, dropped) {
		warning := diag.Warn(StepBlocked, "%s would stop the script: it depends on %s, and the oplog lacks it", d.Description, d.On).
			WithHint("record it ahead of the pending ops, so that the script makes it again, or drop it first")
		if !slices.Contains(plan.Advisories, warning) {
			plan.Advisories = append(plan.Advisories, warning)
		}
	}
	return nil
}

func isRecorded(c *schema.Catalog, d inspect.Dependent) bool {
	if d.Type == "publication relation" {
		return slices.ContainsFunc(c.Children(0, schema.KindSchema), func(home *schema.Element) bool {
			return c.Find(home.ID, schema.KindVerbatim, d.Arguments[0]) != nil
		})
	}
	home := c.FindSchema(d.Names[0])
	if home == nil {
		return false
	}
	e := c.Find(home.ID, schema.AnyRelation|schema.AnyRoutine|schema.KindComposite|schema.KindVerbatim, d.Names[1])
	if e == nil || len(d.Names) == 2 || d.Names[2] == "_RETURN" || e.Kind == schema.KindVerbatim {
		return e != nil
	}
	return c.Child(e.ID, schema.AnyKind, d.Names[2]) != nil || c.Find(home.ID, schema.KindVerbatim, d.Names[2]) != nil
}

func withoutModelViews(ctx context.Context, conn *pgx.Conn, dependents []inspect.Dependent) ([]inspect.Dependent, error) {
	var schemas []string
	for _, d := range dependents {
		schemas = append(schemas, d.Names[0])
	}
	var models []model.Name
	err := state.ReadOnly(ctx, conn, func(tx *state.Tx) { models = state.Relations(tx, schemas) })
	return slices.DeleteFunc(dependents, func(d inspect.Dependent) bool {
		return d.Type == "rule" && d.Names[2] == "_RETURN" && slices.Contains(models, model.Name{Schema: d.Names[0], Name: d.Names[1]})
	}), err
}
