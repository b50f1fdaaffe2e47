package views

import (
	"context"
	"slices"

	"example.com/retrofit/core"
	"example.com/retrofit/core/model/impact"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// findBrokenModels looks for the models that the draft's ops break, or with none of those, any op.
func (o *oplogPane) findBrokenModels() {
	d, drafted := o.state.Draft, o.state.Outline.Drafted
	o.broken = nil
	Background(o.host, Job{Key: "broken models"}, func(context.Context) ([]impact.Broken, error) {
		since := impact.Unknown
		if len(drafted) > 0 {
			since = d.Added()[0].Index
		}
		return d.BrokenModels(since)
	}, func(broken []impact.Broken, _ error) { o.broken = broken }) // the Plan pane shows a model that cannot be read
}

func (o *oplogPane) brokenBy(id oplog.OpID) []impact.Broken {
	return slices.DeleteFunc(slices.Clone(o.broken), func(b impact.Broken) bool {
		return !slices.ContainsFunc(b.Causes, func(cause impact.Cause) bool { return cause.Op == id })
	})
}

func (o *oplogPane) modelMark(id oplog.OpID) paint.Line {
	if len(o.brokenBy(id)) == 0 {
		return nil
	}
	return paint.Yellow.Of("model")
}

func (o *oplogPane) addBrokenModels(page *widget.Page) {
	for _, broken := range o.brokenBy(o.state.Draft.History().Entries[o.entry()].ID) {
		repair := "Change its query."
		if broken.Edit != nil {
			repair = o.key(keymap.RewriteModels) + " rewrites it, and nothing replays."
		}
		page.Item((paint.Yellow | paint.Bold).Of("!  "), paint.Yellow.F("%s. ", broken), paint.Plain.Of(repair))
	}
}

func (o *oplogPane) rewriteModels() Offer {
	at := slices.IndexFunc(o.broken, func(b impact.Broken) bool { return b.Edit != nil })
	return Offer{Run: func() {
		after := o.broken[at].After.String()
		o.host.Decide(drafting("Rewrite the models for the new names", func(_ context.Context, d *core.Draft) (*core.Draft, error) { return d.RewriteModels(after) }))
	}}.Unless(at < 0, "no rename breaks a model")
}
