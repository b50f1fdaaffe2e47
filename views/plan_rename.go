package views

import (
	"context"

	"example.com/retrofit/core"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

func nameOptions(names []string, then func(name string)) Options {
	rows := make([]widget.Row, len(names))
	for i, name := range names {
		rows[i].Text = paint.Plain.Of(name)
	}
	return Named(rows, func(i int) { then(names[i]) })
}

func (p *planPane) pickModel(title string, then func(name string)) {
	d := p.state.Draft
	Background(p.host, Job{Key: "models", Holds: EveryKey}, func(context.Context) ([]string, error) {
		set, err := d.Models()
		if err != nil {
			return nil, err
		}
		return set.Names(), nil
	}, func(names []string, err error) {
		switch {
		case err != nil:
			Refuse(p.host, "The models cannot be read", err)
		case len(names) == 0:
			p.host.Say(paint.Yellow.Of("Not now: the project has no models."))
		default:
			Pick(p.host, title, nameOptions(names, then))
		}
	})
}

func (p *planPane) askModelName(name string) {
	(&prompt{title: "Rename " + name, about: "Its new name. Its rows and the models that read it follow.", input: widget.NewInput("", ""),
		take: func(asking *prompt, to string) {
			asking.decide(drafting("Rename model "+name+" to "+to, func(_ context.Context, d *core.Draft) (*core.Draft, error) { return d.RenameModel(name, to) }))
		}}).open(p.host)
}

// pickModelColumn may have to query the current target, so it does not make keys wait.
func (p *planPane) pickModelColumn(name string) {
	d, target := p.state.Draft, p.current
	picker := Pick(p.host, "Rename a column of "+name, Options{})
	Background(p.host, Job{Key: "model columns", Label: "Reading the columns of " + name}, func(ctx context.Context) ([]string, error) {
		return d.ModelColumns(ctx, target, name)
	}, func(columns []string, err error) {
		if err != nil {
			p.host.Close(picker)
			Refuse(p.host, "The columns cannot be read", err)
			return
		}
		picker.set(nameOptions(columns, func(column string) { p.askModelColumnName(name, column) }))
	})
}

func (p *planPane) askModelColumnName(name, column string) {
	target := p.current
	(&prompt{title: "Rename " + name + "." + column, about: "Its new name. Its history and the models that read it follow.", input: widget.NewInput("", ""),
		take: func(asking *prompt, to string) {
			asking.decide(drafting("Rename column "+name+"."+column+" to "+to, func(ctx context.Context, d *core.Draft) (*core.Draft, error) {
				return d.RenameModelColumn(ctx, target, name, pgsql.Ident(column), to)
			}))
		}}).open(p.host)
}
