package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// An exception handler that catches an error in the data makes the effect of its block depend on the rows.

// catchesDataErrors reports whether a handler's conditions include more than objects that exist or are missing.
func catchesDataErrors(names syntax.Tokens) bool {
	return slices.ContainsFunc(names.List, func(t syntax.Token) bool {
		if t.Kind == syntax.StringToken {
			return !strings.HasPrefix(syntax.StringValue(t), "42")
		}
		name := t.Name()
		return !strings.HasPrefix(name, "duplicate_") && !strings.HasPrefix(name, "undefined_") &&
			!t.IsAny("or", "sqlstate", "invalid_table_definition", "invalid_schema_name", "insufficient_privilege", "wrong_object_type")
	})
}

// mayFailOnRows reports whether some statements change rows, or check those of a table that may have some.
func (r *blockReader) mayFailOnRows(body action) (mayFail bool) {
	mark, pending := len(r.author.Added()), len(r.pending)
	isNew := func(table schema.ID) bool {
		return r.discardsOps || slices.ContainsFunc(r.author.Added()[r.opsAtStart:], func(entry history.Entry) bool {
			return slices.ContainsFunc(entry.Changes, func(c schema.Change) bool { return c.Before == nil && c.After.ID == table })
		})
	}
	_ = r.try(func() { // the caller has seen it succeed
		body()
		mayFail = len(r.pending) > pending
		for _, entry := range r.author.Added()[mark:] {
			for _, change := range entry.Changes {
				e := change.After
				mayFail = mayFail || checksRows(change) && (r.filled[e.Parent] || !isNew(e.Parent))
			}
		}
	})
	return mayFail
}

// checksRows reports whether PostgreSQL may refuse a change because of the rows of its table.
func checksRows(change schema.Change) bool {
	switch e := change.After; {
	case e == nil:
		return false
	case e.Kind == schema.KindColumn && change.Before == nil:
		return e.Column().NotNull && e.Column().Default.IsZero()
	case e.Kind == schema.KindColumn:
		old := change.Before.Column()
		return e.Column().NotNull && !old.NotNull || !e.Column().Type.Same(old.Type)
	case e.Validity() != nil:
		return !e.Validity().NotValid && (change.Before == nil || change.Before.Validity().NotValid)
	default:
		return change.Before == nil && (e.Kind.Is(schema.AnyConstraint) || e.Kind == schema.KindIndex && e.Index().Unique)
	}
}
