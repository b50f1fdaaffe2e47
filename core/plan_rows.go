package core

import (
	"cmp"
	"context"
	"time"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rowcheck"
)

// DefaultCheckTimeout is how long CheckRows may read one table.
const DefaultCheckTimeout = time.Minute

// CheckRows asks a target's rows, read-only, what a script of its plan would do to them. It returns the script with the
// answers on its steps.
func (d *Draft) CheckRows(ctx context.Context, plan *TargetPlan, script *emit.Script, timeout time.Duration) (*emit.Script, error) {
	if len(script.Steps) == 0 {
		return script, nil
	}
	target, err := d.config.Target(plan.Through)
	if err != nil {
		return nil, err
	}
	conn, err := connector(target)(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	return rowcheck.Run(ctx, conn, plan.History, plan.Window, script, cmp.Or(timeout, DefaultCheckTimeout))
}
