package views

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

const (
	decideTab = "Decide"
	orderTab  = "Order"
	sqlTab    = "SQL"
	// leastColumn is the narrowest that two columns may each be.
	leastColumn = 22
)

// forkPage names a page that takes a replay to make: a fork's tab, or the result of a problem's resolution.
type forkPage struct {
	fork    *reconcile.Fork
	tab     string
	problem *core.Problem
	way     int
}

// lazily adds a page that is made in the background when it is first wanted.
func (f *forksPane) lazily(page *widget.Page, key forkPage, fill func(*widget.Page)) {
	pages := f.pages
	if made := pages[key]; made != nil {
		page.Append(made)
		page.Copy = made.Copy
		return
	}
	if f.making == key {
		return
	}
	f.making = key
	Background(f.host, Job{Key: "fork page"}, func(context.Context) (*widget.Page, error) {
		made := &widget.Page{}
		fill(made)
		return made, nil
	}, func(made *widget.Page, _ error) { pages[key], f.menu.moved = made, f.inDetail && key.problem != nil })
}

func (f *forksPane) tabs() []string {
	switch item := f.item(); {
	case item.problem != nil && item.fork != nil:
		return []string{decideTab, orderTab, schemaTab, sqlTab}
	case item.fork != nil:
		return []string{"Op", orderTab, schemaTab, sqlTab}
	case item.problem != nil:
		return []string{decideTab}
	}
	return []string{"Forks"}
}

func (f *forksPane) detail(tab string) *widget.Page {
	page, item, d := &widget.Page{}, f.item(), f.state.Draft
	switch {
	case f.fault != nil:
		addRefusal(page, f.fault)
	case tab == decideTab:
		f.addProblem(page, item.problem)
	case tab == orderTab:
		addOrders(page, item.fork)
	case tab == schemaTab:
		order := item.fork.Result()
		page.Add(paint.Plain.F("What the fork's ops change, in the order %s.", order))
		f.lazily(page, forkPage{fork: item.fork, tab: tab}, func(made *widget.Page) { addShapes(made, core.Browse(order.DryRun.History).Since(order.First, nil)) })
	case tab == sqlTab:
		f.lazily(page, forkPage{fork: item.fork, tab: tab}, func(made *widget.Page) { addForkSQL(made, d, item.fork.Result()) })
	case item.op != nil:
		dryRun := item.fork.Result().DryRun
		page.Add(title(item.op.Title).With(paint.Bold), paint.Faint.F("  from %s, in no conflict", item.op.Side))
		f.lazily(page, forkPage{fork: item.fork, tab: item.op.ID.String()}, func(made *widget.Page) {
			if at, found := dryRun.Find(item.op.ID); found {
				addChange(made, core.Browse(dryRun.History).Explain(at))
			}
		})
	case len(f.problems()) > 0 && item.resolved != nil:
		page.Add(paint.Green.Of("✓ "), paint.Plain.F("%s: %s.", item.resolved.Title, item.resolved.Way))
		page.Gap()
		f.addKeyHint(page, keymap.Undo, "takes the last decision back")
	case item.resolved != nil:
		page.Add(paint.Green.Of("✓ The log is one chain again, and every op replays."))
		page.Gap()
		f.addKeyHint(page, keymap.Write, "shows the lines that will change, to write them")
		f.addKeyHint(page, keymap.Undo, "takes the last decision back")
		f.addKeyHint(page, keymap.FocusDrift, "compares the log with a file or a database")
		f.addKeyHint(page, keymap.FocusPlan, "shows what each target has yet to run")
	case !f.judging:
		page.Add(paint.Plain.Of("The oplog has no fork."))
		page.Gap()
		page.Add(paint.Faint.Of("When two git branches have each added ops and you merge them, both sides show here, to be put in one order."))
	}
	return page
}

func (f *forksPane) addProblem(page *widget.Page, problem *core.Problem) {
	if c := problem.Conflict; c != nil && c.With != nil {
		page.Add(paint.Bold.Of(collision(c)), paint.Faint.F(" (%s)", c.Rule))
		page.Beside(side(*c.With, nil), side(c.Op, c.Followers), leastColumn)
	} else if problem.Clash != nil {
		page.Add(paint.Bold.Of(problem.Detail))
	} else {
		for _, line := range paint.Plain.Lines(problem.Detail) {
			page.Add(line)
		}
	}
	page.Gap()
	choices := make([]choice, len(problem.Resolutions))
	for i, way := range problem.Resolutions {
		choices[i] = choice{paint.Bold.Of(way.Label), paint.Faint.Of(way.Effect), func() { f.take(problem, way) }}
	}
	under := f.choose(page, choices)
	if problem.Clash != nil {
		addClash(page, problem.Clash)
		return
	}
	if problem.Code == oplog.CodeForked && problem.Fork != nil {
		page.Gap()
		addOrders(page, problem.Fork)
		return
	}
	if under < 0 || problem.Resolutions[under].Asks != core.AsksNothing {
		return
	}
	d, bias := f.state.Draft, f.bias
	page.Gap()
	f.lazily(page, forkPage{problem: problem, way: under}, func(made *widget.Page) {
		sequel, err := d.Try(problem, problem.Resolutions[under], bias)
		switch {
		case err != nil:
			addRefusal(made, err)
			return
		case sequel.Conflicts == 0:
			field(made, "Replay", paint.Green.Of("✓ clean"))
		default:
			field(made, "Replay", paint.Yellow.Of(text.Count(sequel.Conflicts, "conflict")+" left"))
		}
		losses := hazardsOf(sequel.Result.Up, emit.Loss)
		for _, loss := range losses {
			field(made, "Rows", paint.Red.Of("!! loses "+loss.Message))
		}
		if len(losses) == 0 && problem.Fork != nil {
			field(made, "Rows", paint.Green.Of("✓ none are lost by this"))
		}
		addResult(made, sequel.Result)
	})
}

// collision says in a sentence why two ops conflict.
func collision(c *reconcile.Conflict) string {
	_, subject, _ := strings.Cut(c.Op.Title, " ")
	switch {
	case c.SameAct:
		return "Both sides do the same to " + subject + "."
	case c.Twins:
		return "Both sides add " + subject + ", but differently."
	}
	return "They collide: " + c.Message + "."
}

// addResult is addShapes in brief: only the lines that change.
func addResult(page *widget.Page, x *core.Explanation) {
	for _, shape := range x.Shapes {
		changed := slices.DeleteFunc(strings.Split(shape.Diff(), "\n"), func(line string) bool { return line == "" || line[0] == ' ' })
		if len(changed) > 0 {
			field(page, "Result", paint.Plain.Of(shape.Name))
		}
		for _, line := range changed {
			style := map[byte]paint.Style{'+': paint.Green, '-': paint.Red}[line[0]]
			field(page, "", style.Of(line[:1]+" "+strings.Trim(line[1:], " ,")))
		}
	}
}

// side is one branch's part in a conflict.
func side(op reconcile.Op, followers []reconcile.Op) *widget.Page {
	var page widget.Page
	page.Add((paint.Magenta | paint.Bold).Of(cmp.Or(op.Side, "before the fork")))
	for _, op := range append([]reconcile.Op{op}, followers[:min(len(followers), 5)]...) {
		page.Item(nil, title(op.Title))
		var args []paint.Line
		for _, arg := range op.Args() {
			if !slices.Contains([]string{"in", "on", "name"}, arg.Slot) {
				args = append(args, paint.Join(paint.Faint.Of(arg.Slot+"="), paint.Plain.Of(strings.Join(strings.Fields(arg.Text), " ")).Clip(200)))
			}
		}
		if len(args) > 0 {
			page.Item(paint.Space(2), paint.Spaced(" ", args...))
		}
	}
	return &page
}

// addOrders shows each order's verdict, and the blocks side by side.
func addOrders(page *widget.Page, fork *reconcile.Fork) {
	addAdvisories(page, fork.Advisories)
	page.Add(paint.Plain.F("%d branches go on from the same op: ", len(fork.Blocks)), title(fork.Base.Title))
	for k := range fork.Steps {
		step := &fork.Steps[k]
		page.Gap()
		if len(fork.Steps) > 1 {
			page.Add(paint.Faint.F("step %d of %d", k+1, len(fork.Steps)))
		}
		addVerdict(page, step.Order(step.Chosen), "> ")
		addVerdict(page, step.Order(step.Chosen.Other()), "  ")
	}
	for pair := range slices.Chunk(fork.Blocks, 2) {
		page.Gap()
		left, right := pair[0], reconcile.Block{}
		if len(pair) > 1 {
			right = pair[1]
		}
		page.Each(max(len(left.Ops), len(right.Ops))+1, func(i, width int) []paint.Line {
			return paint.Beside([]paint.Line{blockRow(left, i)}, []paint.Line{blockRow(right, i)}, (width-3)/2, width)
		})
	}
}

func blockRow(block reconcile.Block, row int) paint.Line {
	switch {
	case row == 0 && block.Landed:
		return paint.Join((paint.Magenta | paint.Bold).Of(block.Name), paint.Faint.Of(" (default branch)"))
	case row == 0:
		return (paint.Magenta | paint.Bold).Of(block.Name)
	case row <= len(block.Ops):
		return title(block.Ops[row-1].Title)
	}
	return nil
}

func addVerdict(page *widget.Page, order *reconcile.Order, pointer string) {
	verdict := paint.Green.Of("✓ every op replays")
	switch {
	case order.Barred:
		verdict = paint.Red.Of("✗ sealed ops must come first")
	case !order.ReplaysWhole():
		verdict = paint.Red.Of("✗ " + text.Count(len(order.Conflicts), "conflict"))
	}
	if len(order.Clashes) > 0 && !order.Barred {
		verdict = paint.Join(verdict, paint.Yellow.F(", ! undoes %s of the first", text.Count(len(order.Clashes), "change")))
	}
	if len(order.Unseals) > 0 {
		verdict = paint.Join(verdict, paint.Yellow.F(", ! removes %s", text.Count(len(order.Unseals), "seal")))
	}
	page.Item(paint.Bold.Of(pointer), paint.Bold.F("%s  ", order), verdict)
	page.EachPage(len(order.Conflicts), func(i int, piece *widget.Page) {
		piece.Item(paint.Space(4), paint.Plain.F("%s", order.Conflicts[i]))
	})
}

func addForkSQL(page *widget.Page, d *core.Draft, order *reconcile.Order) {
	if !order.ReplaysWhole() {
		page.Add(paint.Plain.Of("There is no SQL until every op replays: decide the conflicts first."))
		return
	}
	script, err := d.MigrateWindow(order.DryRun.History, emit.Between(order.First, len(order.DryRun.Entries)), core.MigrateOptions{})
	addMigration(page, script, err)
}
