package views

import (
	"context"
	"strings"
	"time"

	"example.com/retrofit/core"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// rehearse runs a window up and down on a throwaway server, and shows each stage as it ends.
func rehearse(host Host, d *core.Draft, from string, options core.MigrateOptions) {
	page := Listed("On a throwaway server; none of your databases is touched.", nil)
	notice := Tell(host, "Rehearsing from "+from, page)
	notice.cancel = func() { host.Cancel("rehearse") }
	host.Run(Job{Key: "rehearse", Label: "Rehearsing", Work: func(ctx context.Context, post func(func())) func() {
		report, err := d.Rehearse(ctx, options, func(stage core.Stage) { post(func() { addStage(page, stage) }) })
		return func() {
			notice.title, notice.cancel = "Rehearsal from "+from, nil
			page.Gap()
			switch {
			case ctx.Err() != nil:
				page.Add(paint.Yellow.Of("Cancelled."))
			case err != nil:
				addRefusal(page, err)
			case report.Passed():
				page.Add((paint.Green | paint.Bold).F("✓ It passes on PostgreSQL %d.", report.Server))
				addAdvisories(page, report.Advisories)
			default:
				page.Add((paint.Red | paint.Bold).F("✗ It fails on PostgreSQL %d.", report.Server))
			}
		}
	}})
}

func addStage(page *widget.Page, stage core.Stage) {
	sign := paint.Green.Of("✓ ")
	if !stage.Passed {
		sign = paint.Red.Of("✗ not so: ")
	}
	page.Item(sign, paint.Plain.Of(stage.Summary), paint.Faint.F("  %s", stage.Took.Round(time.Millisecond)))
	if stage.Detail != "" {
		page.Code(paint.Yellow.Lines(strings.TrimSpace(stage.Detail)))
	}
}
