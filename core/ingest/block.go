package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
)

// block handles a DO block: as data if it holds no DDL, and statement by statement if its DDL depends
// only on conditions that the catalog can answer.
func (im *importer) block(n *syntax.DoStmt) {
	text := constant(option(n.Args, "as").GetArg())
	body := syntax.Tokenize(text)
	if language := constant(option(n.Args, "language").GetArg()); language != "" && !strings.EqualFold(language, "plpgsql") {
		im.needsObserve("the DO block is in " + language)
	}
	im.checkBody(text)
	switch {
	case onlyMakesRoles(body):
		im.noticeDefaultPath()
		im.remark(ofCluster, "the roles of a DO block")
	case !holdsDDL(body) && !setsLastingPath(body) && !strings.HasPrefix(im.Text, "DO "+ddl.StandsForMark):
		im.noteEffects(im.refuseHiddenDDL(body))
		im.refuseLiteralPassword()
		im.forgetValuesSetBy(body)
		im.setAside(im.Text)
	default:
		r := &blockReader{importer: im, body: body, offset: max(strings.Index(im.Text, text), 0)}
		if strings.HasPrefix(im.Text, "DO "+ddl.StandsForMark) {
			r.body = syntax.Tokenize(strings.Replace(text, "RETURN;", "NULL  ;", 1))
		}
		r.accept("#", "variable_conflict", "use_column")
		run := r.block()
		im.check(im.try(func() { run() }))
		run()
	}
}

// blockReader turns PL/pgSQL into actions. An action returns false once RETURN has ended the block.
type blockReader struct {
	*importer
	body       syntax.Tokens
	at, offset int
}

type action func() bool

func (r *blockReader) accept(words ...string) bool {
	if !r.body.Match(r.at, words...) {
		return false
	}
	r.at += len(words)
	return true
}

func (r *blockReader) expect(words ...string) {
	if !r.accept(words...) {
		r.needsObserve("the DO block runs DDL among variables, loops or computed statements")
	}
}

// until returns the text up to one of some words, and its offset in the DO statement.
func (r *blockReader) until(words ...string) (string, int) {
	start := r.at
	r.at = r.body.Until(start, words...)
	return r.body.Cut(start, r.at), r.offset + r.body.Get(start).At
}

// handled lists the conditions that catch each refusal.
var handled = map[diag.Code][]string{
	ops.RuleUniqueName: {"others", "duplicate_object", "duplicate_table", "duplicate_column", "duplicate_function", "duplicate_schema", "sqlstate"},
	ops.RuleExists:     {"others", "undefined_object", "undefined_table", "undefined_column", "undefined_function", "invalid_schema_name", "sqlstate"},
	ops.RuleOnePrimary: {"others", "invalid_table_definition", "sqlstate"},
}

func (r *blockReader) block() action {
	r.accept("declare")
	r.expect("begin")
	body := r.statements()
	var conditions []syntax.Tokens
	var handlers []action
	if r.accept("exception") {
		for r.accept("when") {
			names, _ := r.until("then")
			r.expect("then")
			conditions, handlers = append(conditions, syntax.Tokenize(names)), append(handlers, r.statements())
		}
	}
	r.expect("end")
	r.accept(";")
	if len(handlers) == 0 {
		return body
	}
	return func() bool {
		err := r.try(func() { body() })
		if err == nil {
			if slices.ContainsFunc(conditions, catchesDataErrors) && r.mayFailOnRows(body) {
				r.needsObserve("the DO block catches errors that depend on the rows of a table")
			}
			return body()
		}
		at := slices.IndexFunc(conditions, func(names syntax.Tokens) bool { return names.Until(0, handled[diag.From(err).Code]...) < names.Len() })
		if at < 0 {
			r.needsObserve("the DO block may catch an error that only a server can tell (" + diag.From(err).Message + ")")
		}
		return handlers[at]()
	}
}

func (r *blockReader) statements() action {
	var actions []action
	for r.at < r.body.Len() && !r.body.Get(r.at).IsAny("end", "else", "elsif", "elseif", "exception", "when") {
		actions = append(actions, r.one())
	}
	return func() bool { return !slices.ContainsFunc(actions, func(act action) bool { return !act() }) }
}

func (r *blockReader) one() action {
	first, second := r.body.Get(r.at), r.body.Get(r.at+1)
	switch {
	case first.IsAny("begin", "declare"):
		return r.block()
	case r.accept("if"):
		return r.branches()
	case first.Is("execute") && second.Kind == syntax.StringToken && second.Text[0]|0x20 != 'e' && r.body.Get(r.at+2).Is(";"):
		r.at += 3
		return func() bool {
			r.nested(strings.TrimRight(syntax.StringValue(second), "; \t\r\n"), r.offset+second.At)
			return true
		}
	case !first.IsAny("null", "return", "raise", "create", "alter", "drop", "comment", "grant", "revoke", "insert", "update", "delete", "truncate", "perform", "refresh", "set", "reset", "do"):
		r.expect("end")
	}
	text, at := r.until(";")
	r.expect(";")
	return func() bool {
		switch {
		case first.Is("raise") && !second.IsAny("notice", "info", "log", "debug", "warning"):
			r.needsObserve("the DO block raises an error")
		case first.Is("perform"):
			r.nested("SELECT"+text[len(first.Text):], at)
		case !first.IsAny("null", "return", "raise"):
			r.nested(text, at)
		}
		return !first.Is("return")
	}
}

// branches reads what follows IF or ELSIF.
func (r *blockReader) branches() action {
	condition, at := r.until("then")
	r.expect("then")
	then, otherwise := r.statements(), action(func() bool { return true })
	if r.accept("elsif") || r.accept("elseif") {
		otherwise = r.branches()
	} else {
		if r.accept("else") {
			otherwise = r.statements()
		}
		r.expect("end", "if", ";")
	}
	return func() bool {
		if name := r.unknownObjectIn(condition); name != "" {
			r.focus = at
			if !r.recordsNothing(then) || !r.recordsNothing(otherwise) {
				r.needsObserve("the DO block asks about " + name + ", which may exist outside the oplog")
			}
			return then() && otherwise() // for the report of what they leave out
		}
		if r.holds(condition, at) {
			return then()
		}
		return otherwise()
	}
}

// recordsNothing reports whether a branch makes no difference, as one on a schema that is left out does not.
func (r *blockReader) recordsNothing(branch action) (idle bool) {
	added, pending := len(r.author.Added()), len(r.pending)
	err := r.try(func() { idle = branch() && len(r.author.Added()) == added && len(r.pending) == pending })
	return err == nil && idle
}

// onlyMakesRoles reports whether roles are all that some code changes.
func onlyMakesRoles(ts syntax.Tokens) bool {
	found := false
	for i, token := range ts.List {
		switch {
		case !startsStatement(ts, i):
		case token.Is("execute") && onlyMakesRoles(executed(ts, i+1)),
			token.IsAny("create", "alter", "drop") && ts.Get(i+1).IsAny("role", "user", "group") && !ts.Get(i+2).Is("mapping"),
			token.IsAny("grant", "revoke") && ts.Get(ts.Until(i, "on", ";", "to", "from")).IsAny("to", "from"):
			found = true
		case !token.IsAny("begin", "if", "else", "elsif", "end", "exception", "when", "null", "raise"):
			return false
		}
	}
	return found
}

func startsStatement(ts syntax.Tokens, i int) bool {
	return ts.Get(i).Kind == syntax.WordToken && (i == 0 || ts.Get(i-1).IsAny(";", "begin", "then", "else", "loop", "atomic"))
}
