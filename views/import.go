package views

import (
	"context"
	"fmt"
	"sync/atomic"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// AskImport asks for a source, and imports it into the draft.
func AskImport(host Host) {
	input := widget.NewInput("", "schema.sql, db/migrations or postgres://…")
	input.Secret = true
	(&prompt{
		title: "Import", about: "A SQL file, a folder of migrations, or a database's URL:", input: input, suggest: host.State().Draft.CompletePath,
		take: func(p *prompt, source string) { importSource(p, core.ImportRequest{Sources: []string{source}}) },
	}).open(host)
}

func importSource(p *prompt, request core.ImportRequest) {
	var percent atomic.Int64
	request.Progress = func(_ string, done, total int) { percent.Store(int64(100 * done / max(total, 1))) }
	decision := drafting("Import "+text.Redact(request.Sources[0]), func(ctx context.Context, d *core.Draft) (*core.Draft, error) {
		if request.Sources[0] == "-" {
			return nil, errKeyboard
		}
		return d.Adopt(ctx, request)
	})
	decision.Progress = func() string { return fmt.Sprintf("%d%%", percent.Load()) }
	decision.Then = func() { p.host.Focus(keymap.Oplog) }
	decision.Refused = func(err error) {
		p.refuse(err)
		if diag.Is(err, pgsql.NeedsObserve) && !request.Observe {
			request.Observe = true
			askToObserve(p.host, err, func() { importSource(p, request) })
		}
	}
	p.decide(decision)
}

func askToObserve(host Host, refusal error, observe func()) {
	var page widget.Page
	page.Add(faultLine(refusal))
	page.Gap()
	page.Add(paint.Plain.Of("Retrofit can run the source on a throwaway PostgreSQL server, and record what such statements do."))
	Ask(host, "Observe it?", &page, "observe", observe)
}

var errKeyboard = diag.Refuse(text.NotFound, "standard input is the keyboard here").WithHint("name a file, or pipe into the verb from a shell")
