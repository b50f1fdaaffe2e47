package views

import (
	"context"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// authored lists the operators that a person adds, those of columns and tables first.
func authored() []core.Operator {
	all := slices.DeleteFunc(core.Operators(), func(o core.Operator) bool { return o.Category == ops.CategoryLog })
	first := []ops.Category{ops.CategoryIndex, ops.CategoryTable, ops.CategoryColumn}
	slices.SortStableFunc(all, func(a, b core.Operator) int { return slices.Index(first, b.Category) - slices.Index(first, a.Category) })
	return all
}

// OperatorCommands are the palette's entries that each open one operator's form.
func OperatorCommands(pane *Pane) (commands []Command) {
	offer, _ := pane.Offer(keymap.Add)
	if o, ok := pane.content.(*oplogPane); ok && offer.Why == "" {
		for _, operator := range authored() {
			commands = append(commands, Command{Where: "new op", Help: operator.Kind + ": " + operator.Summary, Offer: Offer{Run: func() { o.add(operator.Kind, nil) }}})
		}
	}
	return commands
}

func (o *oplogPane) pickOperator() {
	if o.list.Size() == 0 {
		o.add("CreateSchema", []ops.Arg{{Slot: "name", Text: "public"}})
		return
	}
	operators := authored()
	rows, kinds := make([]widget.Row, len(operators)), make([]string, len(operators))
	for i, operator := range operators {
		rows[i], kinds[i] = widget.Row{Text: title(operator.Kind), Note: paint.Faint.Of(string(operator.Category))}, operator.Kind
	}
	options := Named(rows, func(i int) { o.add(kinds[i], nil) })
	options.Texts = widget.Lower(kinds)
	options.Preview = func(i int) *widget.Page {
		var page widget.Page
		page.Add(paint.Plain.Of(operators[i].Summary))
		page.Gap()
		for _, slot := range operators[i].Slots {
			page.Code([]paint.Line{paint.Join(paint.Cyan.Of(slotLabel(slot)), paint.Faint.Of("  "+slot.Help))})
		}
		return &page
	}
	Pick(o.host, "Add an op", options)
}

func (o *oplogPane) add(kind string, args []ops.Arg) {
	operator, _ := core.FindOperator(kind) // the kind is from the catalog
	(&form{
		verb: "Add", operator: operator, scope: o.state.Draft.Scope,
		apply: func(d *core.Draft, args []ops.Arg) (*core.Draft, error) { return d.AddOp(kind, args) },
		preview: func(before, after *core.Draft) *widget.Page {
			return previewOp(before, after, after.Authored().ID)
		},
		then: func() { o.host.Focus(keymap.Oplog) },
	}).open(o.host, args)
}

func (o *oplogPane) revise(op core.Op) {
	d, browser := o.state.Draft, o.browser
	Background(o.host, Job{Key: "revise", Holds: EveryKey}, func(context.Context) ([]ops.Arg, error) { return browser.Explain(op.Index).Args, nil }, func(args []ops.Arg, _ error) {
		revising(o.host, op.Kind, op.ID, args, func() (ops.Scope, error) { return d.ScopeAt(op.Index) },
			func(d *core.Draft, args []ops.Arg) (*core.Draft, error) {
				return d.ReviseOp(op.ID.String(), args, true)
			})
	})
}

// revising opens the form of an op that is in a log.
func revising(host Host, kind string, id oplog.OpID, args []ops.Arg, scope func() (ops.Scope, error), apply func(*core.Draft, []ops.Arg) (*core.Draft, error)) {
	operator, err := core.FindOperator(kind)
	if err != nil {
		Refuse(host, "The op cannot be revised", err)
		return
	}
	(&form{
		verb: "Revise", operator: operator, scope: scope, apply: apply, given: append([]ops.Arg{}, args...),
		preview: func(before, after *core.Draft) *widget.Page { return previewOp(before, after, id) },
	}).open(host, args)
}
