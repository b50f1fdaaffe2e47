package views

import (
	"context"
	"fmt"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// export asks where a script is to go: to one file, or up and down into a runner's folder.
func (p *planPane) export(o *origin, made *scripted, options core.MigrateOptions) {
	if o.deploys() && !options.Down && options.Phase == "" {
		options = o.targetPlan.NextPhase(options)
	}
	name := "migration"
	if options.Phase != "" {
		name = options.Release + "." + string(options.Phase)
	}
	if options.Down {
		name += ".down"
	}
	name += ".sql"
	command := o.draft.MigrateCommand(options)
	state := "as it stands now"
	if o.deploys() {
		onTarget := options
		onTarget.From = p.saidFrom(o)
		if options.Down && options.Phase == "" {
			onTarget.From, state = o.targetPlan.Start(), "as its script up will leave it"
		}
		command = o.draft.MigrateCommand(onTarget) + " " + text.Command("--target", o.target)
	}
	(&prompt{
		title: "Export", about: "A .sql file for the script, or your migration runner's folder:",
		input: widget.NewInput(name, ""), suggest: o.draft.CompletePath,
		take: func(asking *prompt, path string) {
			destination, err := o.draft.CheckExport(path)
			if err == nil && destination != core.RunnerFolder && o.deploys() {
				err = made.refusal
			} else if err == nil && o.targetPlan != nil {
				err = o.targetPlan.CheckWindow()
			}
			if err != nil {
				asking.refuse(err)
				return
			}
			p.host.Close(asking)
			if destination == core.RunnerFolder {
				p.pickRunner(o, options, path)
				return
			}
			page := Listed("Save "+text.Count(len(made.script.Steps), "step")+" to "+path+"?", nil)
			addEffect(page, made.script.Steps)
			if o.deploys() {
				page.Add(paint.Faint.F("The script is for %s %s. It runs once, and keeps the ledger.", o.target, state))
			}
			if destination == core.ExistingScript {
				page.Item((paint.Red | paint.Bold).Of("!! "), paint.Red.Of("replaces the file that is there"))
			}
			p.askToSave(page, func(ctx context.Context) (func(), error) {
				return func() { p.host.SayWritten(command + " > " + text.Command(path)) }, o.draft.Export(ctx, path, made.whole)
			})
		},
	}).open(p.host)
}

func (p *planPane) pickRunner(o *origin, options core.MigrateOptions, folder string) {
	options.Down = false
	names, up := runner.Names(), o.script
	rows := make([]widget.Row, len(names))
	for i, name := range names {
		rows[i].Text = paint.Plain.Of(string(name))
	}
	Pick(p.host, "The runner that reads "+folder, Named(rows, func(i int) {
		page := Listed(fmt.Sprintf("Add the migration, up and down, to %s as new files for %s?", folder, names[i]), nil)
		addEffect(page, up.Steps)
		p.askToSave(page, func(ctx context.Context) (func(), error) {
			written, err := o.draft.ExportToRunner(ctx, options, names[i], folder)
			return func() {
				files := Listed("", written.Paths)
				addAdvisories(files, written.Advisories)
				Tell(p.host, "Exported", files)
				p.host.SayWritten(o.draft.MigrateCommand(options) + " " + text.Command("--runner", string(names[i]), "--out", folder))
			}, err
		})
	}))
}

// askToSave runs save in the background on a yes, and then what it returns.
func (p *planPane) askToSave(page *widget.Page, save func(context.Context) (report func(), err error)) {
	Ask(p.host, "Export", page, "save", func() {
		// Not through Background: once the files are written, a cancel must not hide that.
		p.host.Run(Job{Key: "export", Holds: EveryKey, Work: func(ctx context.Context, _ func(func())) func() {
			report, err := save(ctx)
			if err != nil {
				return func() { Refuse(p.host, "Nothing was saved", err) }
			}
			return report
		}})
	})
}
