package core

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/build"
	"example.com/retrofit/core/model/move"
	"example.com/retrofit/core/model/state"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/server/inspect"
)

// DraftUnwritten refuses to change a database according to files that exist only in a draft.
const DraftUnwritten diag.Code = "draft-unwritten"

// ModelPlan is what a build of one target would do.
type ModelPlan struct {
	*build.Plan
	// Target's models are compiled for Schema, and inspected through the connection of the target Through.
	Target, Schema, Through string
}

// PlanTargets resolves plan's --target and --as: the target that is planned, and the one whose
// connection is used. That is the current one, unless the other's URL names another database.
func (d *Draft) PlanTargets(current, as string) (planned, through project.Target, err error) {
	through, err = d.config.Target(current)
	if as == "" {
		return through, through, err
	}
	planned, plannedErr := d.config.Target(as)
	switch {
	case plannedErr != nil:
		return planned, through, plannedErr
	case err != nil && current == "": // there is no current target
		return planned, planned, nil
	}
	// Someone who previews production may not have its URL.
	if theirs := databaseOf(planned); theirs != nil && planned.URL != "" {
		if ours := databaseOf(through); ours == nil || !inspect.SameDatabase(ours, theirs) {
			through = planned
		}
	}
	return planned, through, err
}

func databaseOf(target project.Target) *pgx.ConnConfig {
	url, err := target.Connection()
	if err != nil {
		return nil
	}
	config, _ := inspect.Configure(url) // nil where it is malformed, which connecting reports
	return config
}

func connector(target project.Target) state.Connect { return connectWith(inspect.Connect, target) }

// modelConnector is for planning and building models, whose rows must not depend on the user's session settings.
func modelConnector(target project.Target) state.Connect {
	return connectWith(inspect.ConnectWithoutCallerSettings, target)
}

func connectWith(connect func(context.Context, string) (*pgx.Conn, error), target project.Target) state.Connect {
	return func(ctx context.Context) (*pgx.Conn, error) {
		url, err := target.Connection()
		if err != nil {
			return nil, err
		}
		return connect(ctx, url)
	}
}

// PlanModels decides what a build would do, and writes nothing. current and as are plan's --target and
// --as, and options are the build's. In a project with no models it does not connect.
func (d *Draft) PlanModels(ctx context.Context, current, as string, options build.Options) (*ModelPlan, error) {
	planned, through, err := d.PlanTargets(current, as)
	if err != nil {
		return nil, err
	}
	set, target, err := d.modelsOn(planned, options.Select)
	if err != nil {
		return nil, err
	}
	plan := &ModelPlan{Plan: &build.Plan{}, Target: target.Name, Schema: target.Schema, Through: through.Name}
	if len(set.Models) == 0 {
		return plan, nil
	}
	conn, err := modelConnector(through)(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	options.Target, options.CheckPrivileges = target, planned.Name == through.Name
	plan.Plan, err = build.Preview(ctx, conn, set, options)
	return plan, err
}

func (d *Draft) modelsOn(target project.Target, selectors []string) (*model.Set, model.Target, error) {
	set, err := d.Models()
	if err == nil {
		_, err = set.Select(selectors)
	}
	if err != nil {
		return nil, model.Target{}, err
	}
	on, err := modelTarget(target)
	on.Project = model.Project{Marks: d.projectMarks(), Models: set.Models}
	return set, on, err
}

// writing resolves a target that is about to be written to.
func (d *Draft) writing(name string, selectors []string) (*model.Set, model.Target, state.Connect, error) {
	target, err := d.config.Target(name)
	if err == nil && !d.written && len(d.files.Edits()) > 0 {
		err = diag.Refuse(DraftUnwritten, "the draft has decisions that are not written").WithHint("write or discard them first")
	}
	if err != nil {
		return nil, model.Target{}, nil, err
	}
	set, on, err := d.modelsOn(target, selectors)
	return set, on, modelConnector(target), err
}

// Build runs a target's moves and builds its models. It fills in options.Target. The result is
// never nil, and says what was done even when there is an error or the context is cancelled.
func (d *Draft) Build(ctx context.Context, target string, options build.Options) (*build.Result, error) {
	set, on, connect, err := d.writing(target, options.Select)
	if err != nil || len(set.Models) == 0 {
		return &build.Result{}, err
	}
	options.Target = on
	return build.Run(ctx, connect, set, options)
}

func (d *Draft) janitor(target string) (move.Janitor, state.Connect, error) {
	set, on, connect, err := d.writing(target, nil)
	others := slices.DeleteFunc(d.modelTargets(), func(t model.Target) bool { return t.Name == on.Name })
	for i := range others {
		others[i].Project = on.Project
	}
	return move.Janitor{
		Set: set, Target: on, Others: others,
		Retention: time.Duration(min(d.config.Janitor.ArchiveRetentionDays, 100_000)) * 24 * time.Hour,
	}, connect, err
}

// JanitorChores lists what the janitor would do on a target.
func (d *Draft) JanitorChores(ctx context.Context, target string) (chores []move.Chore, err error) {
	janitor, connect, err := d.janitor(target)
	if err != nil {
		return nil, err
	}
	conn, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	err = state.ReadOnly(ctx, conn, func(tx *state.Tx) { chores = janitor.Chores(tx) })
	return chores, err
}

// RunJanitor does those of the chores that are still due once any build has finished. It calls waiting if it has to wait
// for a build.
func (d *Draft) RunJanitor(ctx context.Context, target string, chores []move.Chore, waiting func()) ([]move.Chore, error) {
	janitor, connect, err := d.janitor(target)
	if err != nil {
		return nil, err
	}
	session, err := state.Open(ctx, connect, janitor.Schemas(chores), state.Options{Waiting: waiting})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return janitor.Sweep(ctx, session, chores)
}
