package core

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/project/git"
)

// TextToEdit is a text that both sides changed, for a person to merge.
type TextToEdit struct{ Title, Text string }

func clashProblem(log *oplog.Log, fork *reconcile.Fork, clash *reconcile.Clash) Problem {
	_, subject, _ := strings.Cut(clash.Element, " ")
	problem := Problem{
		Code: reconcile.CodeOrdersDiffer, Fork: fork, Clash: clash, Title: subject, Summary: "both changed",
		Detail: "Both sides change the " + strings.Join(clash.Properties, " and ") + " of " + clash.Element + ".",
	}
	closing := reconcile.Request{Selector: fork.Base.ID.String(), Bias: fork.ResultBias(), Strictness: reconcile.ReplaysWhole}
	closes := fork.ReplaysWhole() && closing.Bias != reconcile.NoBias
	if closes && len(clash.Texts) > 0 {
		problem.Resolutions = append(problem.Resolutions, editingTexts(fork, closing))
	}

	dropping := reconcile.Request{Strictness: reconcile.RepairChain}
	var titles []string
	var seals []oplog.OpID
	for _, op := range clash.Later {
		dropping.Drop, titles = append(dropping.Drop, op.ID.String()), append(titles, op.String())
		if at, here := log.Index(op.ID); here {
			seals = append(seals, sealsOver(log, at)...)
		}
	}
	slices.Sort(seals)
	problem.Resolutions = append(problem.Resolutions, reconciling("Keep "+clash.Earlier.Side+"'s", "drops "+strings.Join(titles, " and "), dropping, slices.Compact(seals)...))

	if closes {
		effect := "closes the fork in the order " + fork.Result().String()
		if more := len(fork.Result().Clashes) - 1; more > 0 {
			effect += ", which decides " + text.Count(more, "other") + " for the later side too"
		}
		problem.Resolutions = append(problem.Resolutions, reconciling("Keep "+clash.Winner().Side+"'s", effect, closing, fork.Unseals()...))
	}
	return problem
}

// editingTexts is the way to close a fork with each of its texts that do not merge as a person has edited it.
func editingTexts(fork *reconcile.Fork, closing reconcile.Request) Resolution {
	clashes := slices.DeleteFunc(slices.Clone(fork.Result().Clashes), func(c reconcile.Clash) bool { return len(c.Texts) == 0 })
	way := reconciling("Merge them in an editor", "opens both edits in $EDITOR, and closes the fork with what you save", closing, fork.Unseals()...)
	for _, clash := range clashes {
		for _, slot := range clash.Texts {
			way.Texts = append(way.Texts, TextToEdit{"the " + slot.Slot + " of " + clash.Element, slot.Marked})
		}
	}
	if len(way.Texts) > 1 {
		way.Effect += "; " + text.Count(len(way.Texts), "text") + ", one after another"
	}
	if others := len(fork.Result().Clashes) - len(clashes); others > 0 {
		way.Effect += "; the later side stays in " + text.Count(others, "other change")
	}
	closeFork, texts := way.Take, way.Texts
	way.Asks = AsksTexts
	way.Take = func(d *Draft, edited []ops.Arg) (*Draft, error) {
		for i, arg := range edited {
			if git.HasMarkers(arg.Text) {
				return nil, diag.Refuse(oplog.CodeConflictMarkers, "%s still has conflict markers", texts[i].Title).WithHint("keep the lines that should stay, and delete the markers")
			}
		}
		selected := selection{d.name, d.all}
		d, err := closeFork(d, nil)
		for _, clash := range clashes {
			args := slices.Clone(clash.Args)
			for _, slot := range clash.Texts {
				args, edited = append(args, ops.Arg{Slot: slot.Slot, Text: edited[0].Text}), edited[1:]
			}
			if err == nil {
				d, err = d.Select(clash.Revises.Schema()).ReviseOp(clash.Revises.ID.String(), args, false)
			}
		}
		if err != nil {
			return nil, err
		}
		// The warning that one side's edit is lost no longer holds.
		merged := *d.selecting(selected)
		if len(clashes) == len(fork.Result().Clashes) {
			merged.advisories = slices.DeleteFunc(slices.Clone(d.advisories), func(a diag.Advisory) bool { return a.Code == reconcile.CodeOrdersDiffer })
		}
		return &merged, nil
	}
	return way
}

func crossingProblem(c *reconcile.Crossing) Problem {
	problem := Problem{Code: reconcile.CodeOrdersDiffer, Title: c.Ops[0].Side + " and " + c.Ops[1].Side, Summary: "in no order", Detail: c.Warning().Message}
	preferred := cmp.Or(c.Chosen, c.Preferred, reconcile.Keep)
	for _, bias := range []reconcile.Bias{preferred, preferred.Other()} {
		effect := "every op replays"
		if bias == c.Preferred {
			effect += "; it reached the default branch first"
		}
		if c.Chosen == reconcile.NoBias || c.Chosen == bias {
			problem.Resolutions = append(problem.Resolutions, reconciling("Put "+c.First(bias).String()+" first", effect, reconcile.Request{Bias: bias, Strictness: reconcile.ReplaysWhole}))
		}
	}
	return problem
}
