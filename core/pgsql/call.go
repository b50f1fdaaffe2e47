package pgsql

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// callOp is the op of a call of a function that is not an element.
func callOp(name string) string { return "call " + name }

func (b *binding) call(n *pg.FuncCall) (*term, label) {
	names, at := syntax.Strings(n.Funcname), b.token(n.Location)
	call := typing.Call{Variadic: n.FuncVariadic}
	args := make([]*term, len(n.Args))
	for i, arg := range n.Args {
		if named := arg.GetNamedArgExpr(); named != nil {
			arg, call.Names = named.Arg, append(call.Names, named.Name)
		}
		args[i] = b.expr(arg)
		if b.operands != nil && n.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX {
			b.operands.silent[arg] = true
		}
	}
	if len(names) == 1 && syntax.IsSQLJSON(names[0]) && b.Get(at).Kind == syntax.WordToken && b.find(names, schema.KindFunction) == nil {
		return b.sqlJSON(at, args), label{name: names[0]}
	}
	if len(names) == 1 && names[0] == "merge_action" && len(args) == 0 && b.find(names, schema.KindFunction) == nil {
		return newTerm(callOp(names[0])).as(typing.Text), label{name: names[0]}
	}
	if last(names) == "extract" && len(args) == 2 && args[0].op == constantOp {
		args[0].detail = syntax.Fold(args[0].detail)
	}
	var order []*term
	for _, key := range n.AggOrder {
		t := b.expr(key.GetSortBy().Node)
		if n.AggWithinGroup {
			args, t = append(args, t), nil
		}
		order = append(order, sortKey(key.GetSortBy(), t))
	}
	if t, l := b.columnAsCall(names, at, args); t != nil {
		return t, l
	}
	b.codeCall(names, at, args)
	t, choice := b.function(names, at, call, args)
	if n.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX && printsAsWritten(last(names), choice) {
		t.detail += sqlSyntax
	}
	t.aggregate = n.Over == nil && (choice.Signature != nil && choice.Aggregate || n.AggStar || n.AggDistinct || n.AggFilter != nil || order != nil)
	if order != nil || n.AggDistinct || n.AggFilter != nil || n.Over != nil {
		options := newTerm("aggregate", newTerm("order", order...), b.exprAs(n.AggFilter, typing.Boolean), b.window(n.Over))
		t.args = append(slices.Clip(t.args), options.with(strconv.FormatBool(n.AggDistinct)))
	}
	if t.op == "call" {
		return t, label{name: last(names), follows: t.id}
	}
	return t, label{name: last(names)}
}

// sqlSyntax marks x AT TIME ZONE z, which PostgreSQL stores and dumps apart from timezone(z, x), and the like.
const sqlSyntax = " in SQL syntax"

// printsAsWritten is false for SUBSTRING(text FROM pattern), which PostgreSQL prints as a plain call.
func printsAsWritten(name string, choice typing.Choice) bool {
	return name != "substring" || choice.Sure && (len(choice.Wants) != 2 || choice.Wants[1] != typing.Text)
}

// function resolves a call, and binds its name, which starts at a token.
func (b *binding) function(names []string, at int, call typing.Call, args []*term) (*term, typing.Choice) {
	overloads := b.overloads(names)
	if cast := b.callAsCast(names, at, overloads, args); cast != nil {
		return cast, typing.Choice{}
	}
	t, choice := b.resolve(callOp(last(names)), overloads, call, args)
	if own := slices.IndexFunc(overloads, func(s typing.Signature) bool { return s.Element != 0 }); choice.Signature == nil && own >= 0 {
		// Either the types were inferred wrongly, or the server will refuse the call.
		choice.Signature = &overloads[own]
		b.mayLack(at, last(names))
	}
	switch {
	case choice.Signature != nil && choice.Element != 0:
		t.op, t.id = "call", choice.Element
		b.refer(nameRef, at, b.NameEnd(at), t.id)
	case isExtensions(choice, overloads) && b.referToMember("function", names, last(names), at):
	case len(overloads) == 0 && !b.mayExist(names):
		b.fail(b.missing("function", names))
	case len(overloads) == 0:
		b.lacksObject(at, names)
		t.detail = b.foreignName(names) + t.detail
		fallthrough
	case len(names) == 2 && names[0] != "pg_catalog":
		b.referToSchema(at)
	}
	return t, choice
}

// isExtensions reports whether a call is known to be of an extension's function.
func isExtensions(choice typing.Choice, overloads []typing.Signature) bool {
	isCore := func(s typing.Signature) bool { return !s.Extension }
	return choice.Sure && choice.Extension || len(overloads) > 0 && !slices.ContainsFunc(overloads, isCore)
}

// overloads lists the functions that a name may stand for, in the order in which they hide each other.
func (b *binding) overloads(names []string) []typing.Signature {
	builtin, inCatalog := typing.Functions(last(names)), len(names) > 1 && b.path(names)[0] == "pg_catalog"
	own := b.findAll(names, schema.AnyRoutine|schema.KindVerbatim)
	if len(own) == 0 && (len(names) == 1 || inCatalog) {
		return builtin
	}
	var first, later []typing.Signature
	if len(own) == 0 {
		first = b.providedFunctions(names)
	}
	for _, s := range builtin {
		switch {
		case !s.Extension && len(names) > 1:
		case s.Extension || typing.IsRecent(last(names)):
			later = append(later, s)
		default:
			first = append(first, s)
		}
	}
	for _, e := range own {
		if e.Routine() != nil {
			first = append(first, typing.SignatureOf(e))
		} else if strings.EqualFold(e.Verbatim().Class, "AGGREGATE") {
			first = append(first, b.aggregateSignature(e))
		}
	}
	return append(first, later...)
}

// callAsCast binds a call such as text(1), if it is a cast.
func (b *binding) callAsCast(names []string, at int, overloads []typing.Signature, args []*term) *term {
	if len(args) != 1 {
		return nil
	}
	to := typing.Of(schema.Type{Text: `"` + last(names) + `"`})
	own := b.find(names, schema.AnyType)
	if own != nil {
		to = typing.Type{Element: own.ID}
	} else if !typing.IsBuiltin(to.Base) || len(withoutCatalog(names)) > 1 && !typing.IsExtensionType(to.Base) {
		return nil
	}
	if b.rules.Choose(overloads, typing.Call{Args: typesOf(args)}).Exact || len(overloads) > 0 && (args[0].typ.IsZero() || !b.rules.CallIsCast(args[0].typ, to)) {
		return nil
	}
	if own != nil {
		b.refer(nameRef, at, b.NameEnd(at), own.ID)
	}
	return b.cast(args[0], to)
}

// resolve chooses among the overloads of a function or an operator, and gives the arguments their types.
func (b *binding) resolve(op string, overloads []typing.Signature, call typing.Call, args []*term) (*term, typing.Choice) {
	call.Args = typesOf(args)
	choice := b.rules.Choose(overloads, call)
	for _, t := range call.Args {
		b.unsure = b.unsure || !b.rules.Understands(t) && !choice.Exact
	}
	if choice.Sure {
		args = b.coerceArgs(args, choice.Wants, func(types []typing.Type) bool {
			call.Args = types
			return b.rules.Choose(overloads, call).Same(choice)
		})
	} else {
		b.unsure = true
		args = b.guessConstants(args, call.Operator)
	}
	t := newTerm(op, args...).with(strings.Join(call.Names, ",")).as(choice.Returns)
	t.yields = choice.Yields
	fixed := len(args) - choice.Spread
	if choice.Spread > 0 {
		t.args = append(slices.Clip(args[:fixed]), b.arrayOf(args[fixed:], choice.Wants[fixed]))
	}
	if call.Variadic || choice.Spread > 0 {
		t.detail += " variadic"
	}
	return t, choice
}

// guessConstants gives constants the types that PostgreSQL would try first. A written cast then counts as no cast only
// if it cannot have changed which unknown overload is chosen.
func (b *binding) guessConstants(args []*term, operator bool) []*term {
	guessed := slices.Clone(args)
	for i, arg := range args {
		switch other := args[len(args)-1-i].typ; {
		case arg.typ != typing.Untyped:
		case !operator:
			guessed[i] = b.cast(arg, typing.Text)
		case other.Element == 0 && other != typing.Untyped:
			guessed[i] = b.cast(arg, other.Bare())
		}
	}
	return guessed
}

// aggregateSignature reads what it can of a verbatim aggregate's text.
func (b *binding) aggregateSignature(e *schema.Element) typing.Signature {
	s := typing.Signature{Element: e.ID, Aggregate: true}
	trusting := Binder{Catalog: b.Catalog, Trusting: true}
	identity := syntax.Tokenize(Render(b.Catalog, e.Verbatim().Identity))
	params, _ := trusting.Params(strings.Replace(identity.Inside(0), " ORDER BY ", ", ", 1)) // none for (*)
	for _, p := range params {
		s.Params, s.Variadic = append(s.Params, typing.Of(p.Type).Bare()), p.Mode == "variadic"
	}
	ts := syntax.Tokenize(Render(b.Catalog, e.Verbatim().Statement))
	option := func(name string) int {
		return slices.IndexFunc(ts.List, func(t syntax.Token) bool { return t.Is(name) }) + 2
	}
	if final := option("finalfunc"); final > 1 {
		inner := binding{Binder: trusting}
		if finals := inner.overloads(ts.Names(final)); len(finals) == 1 {
			s.Result = finals[0].Result
		}
	} else if state, err := trusting.Type(ts.Cut(option("stype"), ts.TypeEnd(option("stype")))); err == nil {
		s.Result = typing.Of(state).Bare()
	}
	return s
}
