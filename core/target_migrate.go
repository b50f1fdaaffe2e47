package core

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/emit/release"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
)

// DeployOptions are the choices of migrate --target. Going up, From says what the database has at least.
// Going down, it is where to go back to.
type DeployOptions struct {
	MigrateOptions
	Unsure emit.Unsure
	// Repair takes drift away, under Answers and Skip as for drift.
	Repair  bool
	Answers drift.Answers
	Skip    drift.Skip

	// preview leaves out the statements that keep the ledger.
	preview bool
}

// Deployment is a script for one database, with the questions that its repair has raised.
type Deployment struct {
	Script    *emit.Script
	Questions []drift.Question
}

// MigrateTarget reads a target, and returns the script that goes on from where it stands. It writes nothing.
// The Deployment's questions are there even with a refusal.
func (d *Draft) MigrateTarget(ctx context.Context, target string, options DeployOptions) (Deployment, error) {
	through, err := d.config.Target(target)
	if err != nil {
		return Deployment{}, err
	}
	if err := options.checkPhase(); err != nil {
		return Deployment{}, err
	}
	if options.Down && options.Phase != "" && len(options.From) > 0 {
		return Deployment{}, diag.Refuse(WindowInvalid, "a release is given up back to its start, so --from has no meaning").WithHint("leave it out")
	}
	if options.Down && len(options.To) > 0 {
		return Deployment{}, diag.Refuse(WindowInvalid, "a target goes down from where it stands, so --to has no meaning").WithHint("name the op to go back to with --from")
	}
	conn, source, err := d.readTarget(ctx, through)
	if err != nil {
		return Deployment{}, err
	}
	defer conn.Close(ctx)
	from := options.From
	if options.Down {
		from = nil
	}
	plan := &TargetPlan{Target: through.Name, Through: through.Name}
	if err := d.locate(ctx, plan, conn, source.Skipping(options.Skip), from); err != nil {
		return Deployment{}, err
	}
	return plan.Deploy(options)
}

// Deploy returns the script of migrate --target for the target as the plan has read it.
func (plan *TargetPlan) Deploy(options DeployOptions) (Deployment, error) {
	if err := plan.checkDeployable(options); err != nil {
		return Deployment{}, err
	}
	d, err := plan.placement.deploy(options)
	if err == nil {
		plan.entitle(d.Script)
		d.Script.Advisories = slices.Concat(slices.DeleteFunc(slices.Clone(plan.placed), func(a diag.Advisory) bool { return a.Code == TargetDrifted }), d.Script.Advisories, d.advisories)
	}
	return d.Deployment, err
}

// DeployBack returns the script that undoes Deploy's, for the target as that will leave it.
func (plan *TargetPlan) DeployBack(options DeployOptions) (Deployment, error) {
	if err := cmp.Or(plan.checkDeployable(options), plan.CheckWindow()); err != nil {
		return Deployment{}, err
	}
	up, err := plan.placement.deploy(options)
	if err != nil {
		return Deployment{}, err
	}
	options.Down, options.From = true, plan.Start()
	down, err := up.after().deploy(options)
	if err == nil {
		plan.entitle(down.Script)
	}
	return down.Deployment, err
}

// Start returns the --from with which migrate --target --down comes back to where the target stands.
func (plan *TargetPlan) Start() (from []string) {
	for _, s := range plan.Positions {
		if op := s.At.Op.String(); !slices.Contains(from, op) {
			from = append(from, op)
		}
	}
	return from
}

func (plan *TargetPlan) entitle(script *emit.Script) {
	script.Title = strings.TrimSuffix(strings.Replace(script.Title, "retrofit migrate", "retrofit migrate --target "+plan.Target, 1), ": ")
}

// after returns the placement of a database that has run a script to the head.
func (d *deployment) after() *placement {
	p := *d.placement
	p.assumed = nil
	p.has, p.logs, p.unsure = slices.Clone(p.has), slices.Clone(p.logs), map[oplog.OpID]string{}
	for n, l := range p.logs {
		if l.selected {
			ahead := *l
			ahead.ledger, p.logs[n] = d.writer.After(l.index, time.Now()), &ahead
			p.take(l, func(int) bool { return true })
		}
	}
	return &p
}

func (plan *TargetPlan) checkDeployable(options DeployOptions) error {
	if plan.placement == nil {
		return diag.Refuse(WindowInvalid, "the project has no oplog").WithHint("start one with retrofit import")
	}
	if err := plan.checkRelease(options); err != nil {
		return err
	}
	if err := plan.Refusal(); err != nil && options.Down {
		return diag.From(err).WithHint("record where it stands first, with retrofit migrate --target %s --from OPID --to OPID", plan.Target)
	} else if err != nil || options.Repair {
		return err
	}
	if plan.disagrees != nil {
		return plan.disagrees
	}
	for _, s := range plan.Positions {
		if len(s.Differences) == 0 {
			continue
		}
		lines := make([]string, len(s.Differences))
		for i, difference := range s.Differences {
			lines[i] = difference.String()
		}
		return diag.Refuse(TargetDrifted, "%s differs from %s at %s. It has:\n  %s", plan.Target, s.Schema, s.At, strings.Join(lines[:min(len(lines), 20)], "\n  ")).
			WithHint("keep its changes with retrofit drift %s --schema %s, or take them away by adding --repair", plan.Target, s.Schema)
	}
	return nil
}

// deployment is a script in the making.
type deployment struct {
	*placement
	Deployment
	options DeployOptions
	route   *route
	// ledgers are those of the selected logs, as they will be after the rows that correct them.
	ledgers map[int]*ledger.Ledger
	// opening are those rows, by log.
	opening map[int][]ledger.Row
	// undecided are the entries that may have run, and that this script does not reach.
	undecided []int
	// leftOut is as in emit.Deploy.
	leftOut map[oplog.OpID]ledger.LeftOut
	reloads reloads
	// drifted has the ops that drift would record for the database, under --repair.
	drifted    *history.Author
	writer     *ledger.Writer
	advisories []diag.Advisory
	// release and progress are set for a phase.
	release  *release.Release
	progress release.Progress
}

func (p *placement) deploy(options DeployOptions) (*deployment, error) {
	own := *p
	own.has, own.unsure = slices.Clone(p.has), maps.Clone(p.unsure)
	d := &deployment{placement: &own, options: options, ledgers: map[int]*ledger.Ledger{}, opening: map[int][]ledger.Row{}, reloads: reloads{}}
	if err := d.resolveUnsureOps(); err != nil {
		return d, err
	}
	if err := d.checkNotPassed(); err != nil {
		return d, err
	}
	var err error
	switch {
	case options.Phase != "":
		d.route, err = d.routeOfPhase()
	case options.Down:
		d.route, err = d.down(options.From)
	default:
		d.route, err = d.up(options.To, options.Repair)
	}
	if err != nil {
		return d, err
	}
	for _, l := range p.logs {
		if l.selected {
			d.ledgers[l.index] = l.ledger
			d.correct(l)
		}
	}
	for _, settle := range []func() error{d.settleSeeds, d.findDrift, d.reloadRepaired, d.settleAssumedLoads, d.openReloads, d.resolveUnsureRecords} {
		if err := settle(); err != nil {
			return d, err
		}
	}
	if options.Phase != "" {
		return d, d.writePhase()
	}
	if options.Down && len(options.From) == 0 && len(d.route.window)+len(d.unfinished()) == 0 {
		return d, diag.Refuse(WindowInvalid, "nothing is half done, and no op is named to go back to").WithHint("add --from OPID; 000000000000 undoes every op")
	}
	return d, d.write()
}

// correct adds the rows that a log's ledger needs before anything runs.
func (d *deployment) correct(l *placedLog) {
	if l.ledger.Denied {
		return
	}
	rows := d.withUndecided(l, d.corrections(d.disagreement(l)))
	for _, i := range d.route.moot {
		if d.history.Entries[i].Log == l.index {
			rows = append(rows, d.foundRow(i))
		}
	}
	// The way down may drop what some records have written, so that they no longer count as run.
	for _, half := range l.ledger.Unfinished {
		at, inLog := d.history.Find(half.Op)
		if d.options.Down && len(d.route.window) > 0 && inLog && !d.has[at] && isRecords(half) {
			rows = append(rows, ledger.Row{Op: half.Op, Event: ledger.Undone, Title: d.history.Title(at)})
		}
	}
	d.open(l.index, rows...)
}

func isRecords(half *ledger.Unfinished) bool {
	return slices.ContainsFunc(half.Parts, func(part ledger.Row) bool { return part.Detail.Record != "" })
}

func (d *deployment) open(log int, rows ...ledger.Row) {
	d.opening[log], d.ledgers[log] = append(d.opening[log], rows...), d.ledgers[log].With(rows)
}

// unfinished lists the half-done ops that the script has to finish or clear.
func (d *deployment) unfinished() (all []emit.Unfinished) {
	for _, l := range d.logs {
		if !l.selected {
			continue
		}
		for _, half := range d.ledgers[l.index].Unfinished {
			at, inLog := d.route.history.Find(half.Op)
			beyond := inLog && at >= d.route.end()
			if isRecords(half) && (d.options.Down || beyond) || half.Rest != nil && d.options.Down && len(d.options.From) == 0 {
				continue
			}
			all = append(all, emit.Unfinished{Log: l.index, Unfinished: *half})
		}
	}
	return all
}

func (d *deployment) hasRun(anchor oplog.OpID, record string) bool {
	at, _ := d.history.Find(anchor)
	l := d.ledgers[d.history.Entries[at].Log]
	return l != nil && slices.ContainsFunc(l.Unfinished, func(half *ledger.Unfinished) bool { return half.Op == anchor && half.HasRun(record) })
}

// settleSeeds notes the seeds that the script leaves out, and makes those due that an earlier one left out and this one is to load.
func (d *deployment) settleSeeds() error {
	set, err := d.draft.dataFiles()
	if err != nil || d.options.Down || d.options.preview || len(set.Labels()) == 0 {
		return err
	}
	bands, err := set.Bands()
	d.leftOut = map[oplog.OpID]ledger.LeftOut{}
	for _, l := range d.logs {
		for _, i := range l.own {
			op := d.history.Entries[i].ID
			label, row := bands[op].Label, l.ledger.Done[op]
			switch {
			case label == "" || !l.selected:
			case !slices.Contains(d.options.Data.Labels, label):
				d.leftOut[op] = ledger.LeftOut{Label: label, WhyUnsure: d.whyUnsure(op)}
			case d.has[i] && row != nil && row.Detail.Label == label && d.options.Phase == "":
				d.unsure[op] = cmp.Or(d.unsure[op], row.Detail.WhyUnsure)
				d.open(l.index, ledger.Row{Op: op, Event: ledger.Anchored, Digest: d.digest(op), Title: d.history.Title(i)})
			}
		}
	}
	return err
}
