package ingest

import (
	"context"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/pgsql/syntax"
)

// statement is a parsed statement with its tokens, from which clauses are cut as written.
// The tree and the tokens are reused once it has run, so nothing may keep them.
type statement struct {
	*syntax.Stmt
	ts       syntax.Tokens
	isNested bool
}

// progressEvery is how many statements lie between two reports of progress.
const progressEvery = 64

func (im *importer) readAll(ctx context.Context, sources []source.Source) {
	var ready []source.Source
	for _, src := range sources {
		if src.Await != nil {
			im.readTogether(ctx, ready)
			ready, src.Text = nil, src.Await()
		}
		ready = append(ready, src)
	}
	im.readTogether(ctx, ready)
}

// bytesPerElement is about how much DDL it takes to make an element.
const bytesPerElement = 40

func (im *importer) readTogether(ctx context.Context, sources []source.Source) {
	// The statements of all the sources are parsed as one stream, so that short files keep every core busy too.
	var stmts []syntax.Stmt
	ends, total := make([]int, len(sources)), 0
	for i, src := range sources {
		stmts = slices.Grow(stmts, min(strings.Count(src.Text, ";\n"), len(src.Text)/32))
		for stmt, err := range syntax.Statements(src.Text) {
			im.checkIn(src, err)
			stmts = append(stmts, stmt)
		}
		ends[i], total = len(stmts), total+len(src.Text)
	}
	im.Reserve(total / bytesPerElement)
	im.detectPlatform(sources)
	im.markPlatform()
	count, current, done, taken := 0, -1, 0, 0
	for stmt, err := range syntax.ParseEach(stmts) {
		for current < 0 || count == ends[current] {
			current++
			if current > 0 {
				done += len(sources[current-1].Text)
			}
			im.startSession(sources[current])
		}
		im.checkIn(sources[current], err)
		im.commitUpTo(stmt.Line)
		if im.autocommitOff {
			im.beginImplicitly(&statement{Stmt: &stmt.Stmt, ts: stmt.Tokens})
		}
		if count >= taken {
			taken = count + im.extract(stmts[count:ends[current]])
		}
		if count >= taken {
			im.run(&statement{Stmt: &stmt.Stmt, ts: stmt.Tokens})
		}
		// A rollback needs the ops since its savepoint, and \connect counts them.
		if im.discardsOps && len(im.savepoints) == 0 && im.database == "" {
			im.author.Forget()
		}
		count++
		if count%progressEvery == 0 {
			im.check(ctx.Err())
			if im.Progress != nil {
				im.Progress(im.file, done+stmt.At, total)
			}
		}
	}
}

// checkIn is check for a refusal that has its line, and lacks its file.
func (im *importer) checkIn(src source.Source, err error) {
	if err != nil {
		refusal := *diag.From(err)
		refusal.File = src.Name
		im.fail(&refusal)
	}
}

// nested handles a statement that stands inside the current one, at an offset.
func (im *importer) nested(text string, at int) {
	outer := im.statement
	im.statement = im.parseNested(text, at)
	defer func() { im.statement = outer }()
	im.focus = 0
	divertible(im.dispatch)
}

func (im *importer) parseNested(text string, at int) *statement {
	im.focus = at
	stmt := &syntax.Stmt{Text: text, At: im.At + at, Line: im.place().Line}
	im.check(stmt.Parse())
	return &statement{stmt, syntax.Tokenize(text), true}
}
