package views

import (
	"context"
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

func (p *driftPane) tabs() []string {
	switch {
	case p.list.Size() == 0:
		return []string{"Drift"}
	case p.question() != nil:
		return []string{"Question", sqlTab}
	}
	return []string{changeTab, sqlTab}
}

func (p *driftPane) detail(tab string) *widget.Page {
	page := &widget.Page{}
	switch {
	case p.state.Outline.NeedsReconcile():
		page.Add(paint.Plain.Of("The oplog can be compared once its fork is closed."))
		page.Gap()
		p.addKeyHint(page, keymap.FocusForks, "goes to the fork")
	case p.waiting():
		page.Add(paint.Plain.Of("There is no clean oplog to compare yet."))
		page.Gap()
		p.addKeyHint(page, keymap.FocusOplog, "goes to the oplog")
	case p.fault != nil:
		addRefusal(page, p.fault)
		page.Gap()
		p.addKeyHint(page, keymap.Refresh, "tries again")
		p.addKeyHint(page, keymap.Source, "chooses another source")
	case p.session == nil && p.busy != "":
	case p.session == nil:
		page.Add(paint.Plain.Of("Has a database or a schema file moved on without the oplog? Drift finds the ops that catch up, and asks where it would have to guess."))
		page.Gap()
		p.addKeyHint(page, keymap.Source, "chooses a target, a file or a URL to compare with")
	case p.list.Size() == 0:
		page.Add(paint.Green.F("✓ The oplog and %s are the same.", p.session.source.Name))
		addAdvisories(page, p.session.source.Advisories)
		page.Gap()
		p.addKeyHint(page, keymap.Refresh, "reads it again")
		p.addKeyHint(page, keymap.Source, "chooses another source")
	case tab == sqlTab:
		return p.script()
	case p.question() != nil:
		p.addQuestion(page, p.question())
	case p.list.Item() > len(p.questions()):
		p.addDifference(page, p.plain[p.list.Item()-len(p.questions())-1])
	}
	return page
}

func (p *driftPane) addQuestion(page *widget.Page, q *drift.Question) {
	page.Add(paint.Faint.F("%d/%d  ", p.list.Item()+1, len(p.questions())), paint.Bold.Of(q.Prompt))
	if at := slices.IndexFunc(p.questions(), func(other drift.Question) bool { return other.ID == q.Follows }); at >= 0 {
		page.Add(paint.Faint.F("It applies only if %s takes its first choice.", p.questions()[at].Subject))
	}
	if q.Tie && q.Answer == "" {
		page.Add(paint.Yellow.Of("The evidence favours no one choice."))
	}
	p.addNextStep(page)
	page.Gap()
	choices := make([]choice, len(q.Choices))
	counted, failure := p.counted(q)
	for i, c := range counted.Choices {
		count := ""
		if c.Count != nil {
			count = " (" + c.Counted() + " in " + p.session.source.Name + ")"
		}
		choices[i] = choice{label: paint.Bold.Of(c.Label), take: func() { p.answer(q, c) }}
		if c.Key == q.Answer {
			choices[i].label = paint.Join(choices[i].label, paint.Green.Of(" ✓"))
		}
		if c.Loses != "" {
			choices[i].note = paint.Red.Of("!! loses " + c.Loses + count)
		} else if c.Keeps != "" {
			choices[i].note = paint.Green.Of("keeps " + c.Keeps + count)
		}
	}
	under := p.choose(page, choices)
	if under < 0 {
		under = max(answerOf(*q), 0)
	}
	c := q.Choices[under]
	if failure != nil {
		page.Add(paint.Faint.Of("Not counted: "), faultLine(failure))
	}
	page.Gap()
	if len(c.For) > 0 {
		field(page, "For", paint.Green.Of(strings.Join(c.For, "; ")))
	}
	if len(c.Against) > 0 {
		field(page, "Against", paint.Yellow.Of(strings.Join(c.Against, "; ")))
	}
	for i, op := range c.Ops {
		field(page, map[bool]string{true: "Ops"}[i == 0], title(op))
	}
	page.Gap()
	page.Beside(shape("oplog", q.Before, c.After, paint.Red.Of("- ")), shape(p.session.source.Name, c.After, q.Before, paint.Green.Of("+ ")), leastColumn)
}

// shape shows one side's DDL. Lines that the other side lacks have a sign, and only those near them are kept.
func shape(name, ddl, other string, sign paint.Line) *widget.Page {
	var page widget.Page
	page.Add((paint.Magenta | paint.Bold).Of(name))
	if ddl == "" {
		page.Add(paint.Faint.Of("gone"))
		return &page
	}
	shared := map[string]bool{}
	for line := range strings.Lines(other) {
		shared[strings.TrimRight(line, ",\n")] = true
	}
	lines := strings.Split(strings.TrimSpace(ddl), "\n")
	differs := func(line string) bool { return !shared[strings.TrimRight(line, ",")] }
	skipping := false
	for i, line := range lines {
		opens := strings.HasPrefix(line, "CREATE") && strings.HasSuffix(line, "(")
		near := opens || len(lines) == 1 || slices.ContainsFunc(lines[max(i-2, 0):min(i+3, len(lines))], differs)
		switch {
		case differs(line):
			page.Item(sign, paint.SQL(line)[0])
		case near:
			page.Clipped(paint.Faint.Lines("  " + line))
		case !skipping && i > 0:
			page.Add(paint.Faint.Of("  …"))
		}
		skipping = !near
	}
	return &page
}

func (p *driftPane) addDifference(page *widget.Page, d drift.Difference) {
	page.Add(paint.Bold.F("%s %s", d.Kind, d.Name), paint.Plain.F(" is %s in %s.", d.Change, p.session.source.Name))
	for _, detail := range d.Details {
		page.Item(paint.Faint.Of("· "), paint.Plain.Of(detail))
	}
	if d.Loses != "" {
		page.Item((paint.Red | paint.Bold).Of("!! "), paint.Red.Of("loses "+d.Loses))
	}
	p.addNextStep(page)
}

func (p *driftPane) addNextStep(page *widget.Page) {
	switch {
	case p.inDetail || len(p.session.result.Open()) > 0:
	case p.session.converged != nil:
		page.Add(paint.Green.Of("✓ The ops are in the draft. "), paint.Plain.F("%s reviews them; %s shows the plan.", p.key(keymap.Write), p.key(keymap.FocusPlan)))
	default:
		page.Gap()
		p.addKeyHint(page, keymap.Accept, "puts the ops for all these changes into the draft")
	}
}

// script shows the SQL of all the converging ops.
func (p *driftPane) script() *widget.Page {
	session := p.session
	if open := len(session.result.Open()); open > 0 {
		return Listed("The SQL depends on the answers: "+text.Count(open, "question")+" to go.", nil)
	}
	if p.sqlOf != session {
		p.sqlOf, p.sql = session, &widget.Page{}
		Background(p.host, Job{Key: "drift sql"}, func(ctx context.Context) (*widget.Page, error) {
			page := &widget.Page{}
			next, err := session.base.Converge(ctx, session.source, drift.Answers{Given: session.given})
			if err != nil {
				addRefusal(page, err)
			} else {
				script, err := next.ScriptSince(session.base)
				addMigration(page, script, err)
			}
			return page, nil
		}, func(page *widget.Page, _ error) { p.sql = page })
	}
	return p.sql
}
