package ingest

import (
	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// Step is one thing for an Observer to do.
type Step struct {
	// Connects starts a new session with SearchPath, in place of running a statement.
	Connects   bool
	SearchPath []string
	// SQL has no semicolon. Rows are those of a COPY.
	SQL, Rows string
	Place     diag.Place
}

// Observer runs a source on a real server.
type Observer interface {
	// Observe runs the steps since its last call, and then a statement. It appends to the author what
	// that statement did to the catalog, as the effect of the raw script.
	Observe(earlier []Step, statement Step, author *history.Author, script oplog.OpID) error
}

func (im *importer) step() Step {
	place := im.Place()
	place.File = im.file
	return Step{SQL: im.Text, Rows: im.Rows, Place: place}
}

func (im *importer) observe() {
	op := &ops.RunRawScript{In: im.anyHome(), SQL: im.underPath(im.Text)}
	im.do(op)
	im.check(im.Observer.Observe(im.backlog, im.step(), im.author, last(im.author.Added()).ID))
	im.backlog = nil
	im.remark(observed, im.place().String())
}
