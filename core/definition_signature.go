package core

import (
	"context"
	"slices"
	"strings"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// followSignature gives the COMMENT, ALTER, GRANT and REVOKE below an edited routine the name and parameter types that its CREATE now has.
// It changes nothing unless the text creates exactly one routine. author is for a dry run, and lacks the routine.
func followSignature(ctx context.Context, author *history.Author, was ddl.Text, edited source.Source, reading ingest.Options) source.Source {
	statements, err := syntax.Split(edited.Text)
	statements = slices.DeleteFunc(statements, func(s syntax.Stmt) bool { return !createsRoutine(s.Text) })
	if err != nil || len(statements) != 1 {
		return edited
	}
	head, tail := edited.Text[:statements[0].End], edited.Text[statements[0].End:]
	if _, err := ingest.Import(ctx, author, []source.Source{{Name: edited.Name, Text: head}}, reading); err != nil {
		return edited
	}
	var now ddl.Text
	for _, entry := range author.Added() {
		for _, change := range entry.Changes {
			if change.Before == nil && change.After.Kind.Is(schema.AnyRoutine) {
				now = ddl.Writer{Catalog: author.Catalog}.Target(change.After)
			}
		}
	}
	var splices []pgsql.Splice
	for t := range syntax.Scan(tail) {
		if now != "" && strings.HasPrefix(tail[t.At:], string(was)) {
			splices = append(splices, pgsql.Splice{Start: t.At, End: t.At + len(was), Text: string(now)})
		}
	}
	edited.Text = head + pgsql.Spliced(tail, splices)
	return edited
}

func createsRoutine(statement string) bool {
	ts, at := syntax.Tokenize(statement), 1
	if ts.Match(at, "or", "replace") {
		at += 2
	}
	return ts.Get(0).Is("create") && ts.Get(at).IsAny("function", "procedure")
}
