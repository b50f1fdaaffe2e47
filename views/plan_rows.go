package views

import (
	"context"
	"slices"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// checkRows puts the counts of a target's rows on the script that is shown.
func (p *planPane) checkRows(o *origin) {
	made, asked := p.script(o), *o
	checked := *made
	Background(p.host, Job{Key: "rows " + o.name, Label: "Checking the rows of " + o.name}, func(ctx context.Context) (_ *scripted, err error) {
		checked.script, err = asked.draft.CheckRows(ctx, checked.plan, checked.script, 0)
		if err != nil {
			return nil, err
		}
		asked.layOut(&checked)
		return &checked, nil
	}, func(found *scripted, err error) {
		if err != nil {
			p.host.Say(paint.Join(paint.Red.Of("✗ "), faultLine(err)))
			return
		}
		*made = *found
		p.showTab(stepsTab)
		p.host.Say(rowsVerdict(found.script.RowFindings()))
	})
}

func rowsVerdict(findings []emit.RowFinding) paint.Line {
	switch {
	case slices.ContainsFunc(findings, emit.RowFinding.Breaks):
		return paint.Red.Of("✗ The script would fail on these rows.")
	case slices.ContainsFunc(findings, emit.RowFinding.MayBreak):
		return paint.Yellow.Of("! No step is known to fail, but some could not be checked.")
	}
	return paint.Green.Of("✓ No step would fail on the rows as they are now.")
}

// addBrokenRules lists the rules that checked rows break.
func addBrokenRules(page *widget.Page, script *emit.Script) {
	broken := slices.DeleteFunc(script.RowFindings(), func(f emit.RowFinding) bool { return !f.Breaks() })
	page.EachPage(len(broken), func(i int, piece *widget.Page) { addFinding(piece, broken[i]) })
}

func addFinding(page *widget.Page, finding emit.RowFinding) {
	sign, style := mark(finding.Severity()), severityStyles[finding.Severity()]
	if finding.Breaks() {
		sign = (paint.Red | paint.Bold).Of("✗")
	} else if finding.Severity() == emit.Note {
		sign, style = paint.Green.Of("✓"), paint.Green
	}
	page.Item(sign.Pad(3), style.Of(finding.String()))
}
