package core

import (
	"cmp"
	"context"

	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/drift/position"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/server/inspect"
)

// The codes of plan.
const (
	PositionAmbiguous diag.Code = "position-ambiguous"
	TargetDrifted     diag.Code = "target-drifted"
	EngineOlder       diag.Code = "server-older-than-engine"
)

// PlanOptions are plan's --target, --as, --from and --online.
type PlanOptions struct {
	Target, As string
	From       []string
	Online     bool
}

// TargetPlan is a target's position in the selected logs, and what it has yet to run.
type TargetPlan struct {
	// Target was inspected through the connection of the target Through, which leads to Database.
	Target, Through, Database string
	Positions                 []Position
	History                   *history.History
	// Window and Script are the pending ops and their steps. Script is nil while any position is Ambiguous.
	Window emit.Window
	Script *emit.Script
	// Sizes are those of the tables that the window changes, as the target has them now.
	Sizes      map[schema.ID]inspect.Size
	Advisories []diag.Advisory
}

// Position is a target's place in one log.
type Position struct {
	Schema string `json:"schema"`
	// At is the target's point or, if it has Differences, the nearest one.
	At          Point              `json:"at"`
	Pending     int                `json:"pending"`
	Differences []drift.Difference `json:"differences,omitempty"`
	// Fits lists the points that the catalog cannot tell apart, if there are several.
	Fits []Point `json:"fits,omitempty"`
}

// Point is the place in a log after its first Ops ops, of which Op is the last.
type Point struct {
	Ops   int        `json:"ops"`
	Op    oplog.OpID `json:"op"`
	Title string     `json:"title"`
}

func (p Point) String() string { return p.Op.String() + " (" + p.Title + ")" }

// Ambiguous reports whether the user must say which op the target is at.
func (s Position) Ambiguous() bool { return len(s.Fits) > 1 }

// PlanTarget places a target in each selected log from its catalog alone. It writes nothing.
func (d *Draft) PlanTarget(ctx context.Context, options PlanOptions) (*TargetPlan, error) {
	planned, through, err := d.PlanTargets(options.Target, options.As)
	if err != nil {
		return nil, err
	}
	plan := &TargetPlan{Target: planned.Name, Through: through.Name, Script: &emit.Script{}}
	if len(d.config.Schemas) == 0 {
		plan.History = d.History()
		return plan, nil
	}
	// The logs replay while the server reads its catalog; a replay error cancels the read.
	reading, stop := context.WithCancel(ctx)
	defer stop()
	clean := sync.OnceValues(d.ValidHistory)
	go func() {
		if _, err := clean(); err != nil {
			stop()
		}
	}()
	var source *Source
	conn, readErr := connector(through)(reading)
	if readErr == nil {
		defer conn.Close(ctx)
		source, readErr = d.SelectAll().ReadDatabase(reading, through.Name, conn)
	}
	plan.History, err = clean()
	if err != nil || readErr != nil {
		return nil, cmp.Or(err, readErr)
	}
	plan.Database, plan.Advisories = inspect.Describe(conn), source.Advisories
	if err := d.locate(ctx, plan, source, options.From, inspect.Engine(conn)); err != nil {
		return nil, err
	}
	if plan.Refusal() != nil {
		plan.Script = nil
		return plan, nil
	}
	plan.Script, err = d.MigrateWindow(plan.History, plan.Window, MigrateOptions{Online: options.Online})
	if err != nil {
		return nil, err
	}
	plan.Advisories = append(plan.Advisories, d.ModelWarnings(plan.firstPending(d.History()))...)
	if err := plan.warnOfBlockers(ctx, conn, d.modelStateTable() != ""); err != nil {
		return nil, err
	}
	plan.Sizes, err = plan.measure(ctx, conn)
	return plan, err
}

// locate fills in the plan's positions and window. typed holds the opids that the user gave.
func (d *Draft) locate(ctx context.Context, plan *TargetPlan, source *Source, typed []string, serverEngine int) error {
	selected, _ := d.Selected() // ValidHistory has checked it
	from, err := d.startPositions(selected, typed)
	if err != nil {
		return err
	}
	options, err := d.SelectAll().DriftOptions(source)
	if err != nil {
		return err
	}
	h := plan.History
	migrate := func(window emit.Window) (*emit.Script, error) { return d.MigrateWindow(h, window, MigrateOptions{}) }
	ends := newCuts(h)
	for _, s := range slices.Concat(selected, d.tiedTo(selected)) {
		search := position.Search{History: h, Log: d.indexOf(s.Name), Target: source.Catalog}
		var found position.Found
		if ops, given := from[s.Name]; given || slices.Contains(typed, noOp) {
			found = search.At(ops, options)
		} else {
			found, err = search.Locate(ctx, options, migrate)
			if err != nil {
				return err
			}
		}
		if !slices.ContainsFunc(selected, func(own project.Schema) bool { return own.Name == s.Name }) {
			if len(found.Fits) > 0 {
				ends.leave(search.Log, found.Fits[0], len(found.Fits) == 1)
			}
			continue
		}
		log := h.Logs[search.Log]
		place := Position{Schema: s.Name, At: pointOf(h, log, found.Nearest), Differences: found.Differences}
		for _, fit := range found.Fits {
			place.At = pointOf(h, log, fit)
			if len(found.Fits) > 1 {
				place.Fits = append(place.Fits, place.At)
			}
		}
		place.Pending = len(log.Lines) - place.At.Ops
		plan.Positions = append(plan.Positions, place)
		ends.migrate(emit.Span{Log: search.Log, From: place.At.Ops, To: len(log.Lines)})
		plan.warn(place, log.Engine, serverEngine)
	}
	plan.History, plan.Window, err = ends.arrange(h)
	if diag.Is(err, WindowInvalid) {
		clear(ends.pinned) // another schema has to be migrated first
		plan.History, plan.Window, err = ends.arrange(h)
	}
	if err != nil && (plan.Drifted() || plan.Refusal() != nil) {
		// The positions are only the nearest, and the plan says so.
		plan.History, plan.Window, err = h, emit.WindowOf(h, ends.spans()...), nil
	}
	return err
}

func pointOf(h *history.History, log history.Log, ops int) Point {
	if ops == 0 {
		return Point{Title: "empty"}
	}
	id := log.Lines[ops-1].ID
	at, _ := h.Find(id)
	return Point{ops, id, h.Title(at)}
}

func (p *TargetPlan) warn(s Position, logEngine, serverEngine int) {
	if len(s.Differences) > 0 {
		p.Advisories = append(p.Advisories,
			diag.Warn(TargetDrifted, "%s differs from %s at %s, so the steps from there may fail or miss something", p.Target, s.Schema, s.At).
				WithHint("change the database back, or record its changes: retrofit drift %s --schema %s --dry-run", p.Target, s.Schema))
	}
	if serverEngine < logEngine && s.Pending > 0 {
		p.Advisories = append(p.Advisories,
			diag.Note(EngineOlder, "%s runs PostgreSQL %d, and the SQL for %s is written for %d", p.Target, serverEngine, s.Schema, logEngine).
				WithHint("retrofit schema engine %d --schema %s", serverEngine, s.Schema))
	}
}

// Refusal asks for --from if the target fits several points of a log, and is nil otherwise.
func (p *TargetPlan) Refusal() error {
	for _, s := range p.Positions {
		if !s.Ambiguous() {
			continue
		}
		points := make([]string, len(s.Fits))
		for i, fit := range s.Fits {
			points[i] = fit.String()
		}
		return diag.Refuse(PositionAmbiguous, "%s fits %d points of %s, between which ops change rows and leave no trace in the catalog: %s",
			p.Target, len(points), s.Schema, strings.Join(points, ", ")).WithHint("say which op it is at: add --from OPID")
	}
	return nil
}

// Drifted reports whether the target differs from every point of some log.
func (p *TargetPlan) Drifted() bool {
	for _, s := range p.Positions {
		if len(s.Differences) > 0 {
			return true
		}
	}
	return false
}

// firstPending returns the index of the earliest pending op in the project's own replay.
func (p *TargetPlan) firstPending(replay *history.History) int {
	first := len(replay.Entries)
	for _, i := range p.Window {
		at, _ := replay.Find(p.History.Entries[i].ID)
		first = min(first, at)
	}
	return first
}

// measure finds the tables of the pending steps under the names that they have before the window.
func (p *TargetPlan) measure(ctx context.Context, conn *pgx.Conn) (map[schema.ID]inspect.Size, error) {
	sizes, ids := map[schema.ID]inspect.Size{}, map[string]schema.ID{}
	if len(p.Window) == 0 {
		return sizes, nil
	}
	before := p.History.CursorAt(p.Window[0]).Seek(p.Window[0])
	var names []string
	for _, step := range p.Script.Steps {
		if e := before.Get(step.TableID); e != nil && e.Kind != schema.KindView {
			if name := pgsql.Name(before, e.ID); ids[name] == 0 {
				ids[name], names = e.ID, append(names, name)
			}
		}
	}
	byName, err := inspect.Sizes(ctx, conn, names)
	for name, size := range byName {
		sizes[ids[name]] = size
	}
	return sizes, err
}
