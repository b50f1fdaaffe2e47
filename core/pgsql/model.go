package pgsql

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// ModelQuery is the query of a model: one SELECT, which may name relations with __ref and __source.
type ModelQuery struct {
	// Refs are the __ref calls and the other names of models, in the order of the text.
	Refs []ModelCall
	// Tables are the dotted names of the other relations that it reads.
	Tables [][]string
	// Shape is a hash of the parse tree without layout, aliases, CTE names and the names in Refs.
	Shape string

	text       string
	start, end int // of the query in text
	calls      []ModelCall
	outputs    []modelOutput
	// tree has numbers in place of the names of relations and CTEs, which aliases gives back.
	tree    *pg.SelectStmt
	aliases map[string]string
	// newer has the text of each form that the tree holds only part of, by where it starts.
	newer map[int32]string
}

// ModelCall is a __ref("name") or a __source("schema.name") at some offsets of the text, or a model's plain table name.
type ModelCall struct {
	Start, End   int
	Schema, Name string
	// AsTable is set for a model that is named as a table, with no __ref, and Plain if that is with no __source either.
	AsTable, Plain bool
	// Locked is set where the query has FOR UPDATE or the like on the relation, and InFrom where a lock on the query would reach it.
	Locked, InFrom bool
	// WholeRow is set where the query may use a row of the relation as one value.
	WholeRow bool

	source bool
	// qualifies is whether the query uses Name to mean this relation, as in name.column.
	qualifies bool
	// qualifiers are the names before columns that mean this relation.
	qualifiers []modelQualifier
	// alias is set where a qualifier needs its schema to tell this relation from another of the same name.
	alias string
	// unsample removes the relation's TABLESAMPLE clause, if it has one.
	unsample []Splice
	// lockedByName is set where the relation is named after FOR UPDATE OF or the like. unprefix then makes way for a subquery in its place.
	lockedByName bool
	unprefix     []Splice
	// gap is a space where a word follows the parenthesis directly.
	gap string
	// lead is a space where a quoted name follows a word directly.
	lead string
}

// modelQualifier is the name or the schema.name before a column.
type modelQualifier struct {
	start, end int
	hasSchema  bool
	lead       string
}

// NamesModel reports whether a table's name, plain or in a __source, stands for the model of that name.
type NamesModel func(schema, name string, inSource bool) bool

// ModelFault is why a text is no model's query.
type ModelFault struct {
	Message string
	Offset  int
}

// ParseModelQuery reads the text that follows a model's header. namesModel may be nil.
func ParseModelQuery(text string, namesModel NamesModel) (*ModelQuery, *ModelFault) {
	ts := syntax.Tokenize(text)
	last := ts.Len() - 1
	for ts.Get(last).Is(";") {
		last--
	}
	if last < 0 {
		return nil, &ModelFault{"there is no query after the header", 0}
	}
	q := &ModelQuery{text: text, start: ts.Get(0).At, end: ts.Get(last).End()}
	parsable := []byte(text)
	for i, t := range ts.List {
		if t.Is(";") && i < last {
			return nil, &ModelFault{"a model is one query, and this is a second statement", ts.Get(i + 1).At}
		}
		if t.IsAny("__ref", "__source") && ts.Get(i+1).Is("(") {
			call, ok := readModelCall(ts, i)
			if !ok {
				return nil, &ModelFault{t.Text + " takes one name in quotes", t.At}
			}
			// A name of the same length keeps every offset valid.
			copy(parsable[call.Start:call.End], "_"+strings.Repeat(" ", call.End-call.Start))
			q.calls = append(q.calls, call)
		}
	}
	p, f := syntax.Parse(string(parsable))
	if f != nil {
		return nil, &ModelFault{f.Message, min(f.Offset, q.end)}
	}
	if len(p.Trees) != 1 || p.Trees[0].Stmt.GetSelectStmt() == nil {
		return nil, &ModelFault{"a model is a SELECT, and this is another statement", q.start}
	}
	if fault := q.analyze(p.Trees[0].Stmt.GetSelectStmt(), ts, p.Newer, namesModel); fault != nil {
		return nil, fault
	}
	q.Refs = slices.DeleteFunc(slices.Clone(q.calls), func(c ModelCall) bool { return c.source })
	return q, nil
}

func readModelCall(ts syntax.Tokens, i int) (call ModelCall, ok bool) {
	argument := ts.Get(i + 2).Text
	if len(argument) < 3 || argument[0] != '"' && argument[0] != '\'' || !ts.Get(i+3).Is(")") {
		return call, false
	}
	quote := argument[:1]
	call = ModelCall{Start: ts.Get(i).At, End: ts.Get(i + 3).End(), source: ts.Get(i).Is("__source"),
		Name: strings.ReplaceAll(argument[1:len(argument)-1], quote+quote, quote)}
	if next := ts.Get(i + 4); next.IsName() && next.At == call.End {
		call.gap = " "
	}
	if schema, name, qualified := strings.Cut(call.Name, "."); qualified && call.source {
		call.Schema, call.Name = schema, name
		return call, schema != "" && name != ""
	}
	return call, true
}

// Render returns the query as SQL. The i-th of Refs reads the relation that is given for it,
// and each __source reads from the schema that is given for its own. A relation with no schema stands in for a model
// as a CTE, which cannot be sampled, so its TABLESAMPLE is left out. Nor can it be locked by name, so a subquery then reads it.
func (q *ModelQuery) Render(ref func(i int) (schema, name string), sourceSchema func(written string) string) string {
	var splices []Splice
	i := -1
	for _, call := range q.calls {
		schema, name := sourceSchema(call.Schema), call.Name
		if !call.source {
			i++
			schema, name = ref(i)
		}
		relation := quoteAlways(name) // the quote separates it from a word that follows
		if schema != "" {
			relation = Ident(schema) + "." + relation
		} else if !call.source {
			splices = append(splices, call.unsample...)
			if call.lockedByName {
				splices, relation = append(splices, call.unprefix...), "(TABLE "+relation+")"
			}
		}
		splices = append(splices, call.replacedBy(relation, name)...)
	}
	return Spliced(q.text[:q.end], splices)[q.start:]
}

// replaceCalls replaces each call with the text from with, which is told where in the result that text goes.
func (q *ModelQuery) replaceCalls(with func(call ModelCall, at int) string) string {
	var out strings.Builder
	done := q.start
	for _, call := range q.calls {
		out.WriteString(q.text[done:call.Start] + call.lead)
		out.WriteString(with(call, out.Len()))
		done = call.End
	}
	return out.String() + q.text[done:q.end]
}

// replacedBy gives the changes by which the call reads another relation, which has the given name.
// An alias keeps the query's qualifiers valid.
func (c ModelCall) replacedBy(relation, name string) []Splice {
	if c.alias != "" || c.qualifies && name != c.Name {
		relation += " AS " + Ident(cmp.Or(c.alias, c.Name)) + c.gap
	}
	return append(c.requalified(), Splice{c.Start, c.End, c.lead + relation})
}

// requalified makes the qualifiers independent of the schema that the relation is in.
func (c ModelCall) requalified() (splices []Splice) {
	for _, q := range c.qualifiers {
		if q.hasSchema || c.alias != "" {
			splices = append(splices, Splice{q.start, q.end, q.lead + Ident(cmp.Or(c.alias, c.Name))})
		}
	}
	return splices
}

// Sampled reports whether the relation has a TABLESAMPLE clause.
func (c ModelCall) Sampled() bool { return c.unsample != nil }

// Sample is the TABLESAMPLE clause of a call that has one.
func (q *ModelQuery) Sample(c ModelCall) string {
	return q.text[c.unsample[0].Start:c.unsample[0].End]
}

// Renamed gives the changes by which a reference follows its model to another name.
func (c ModelCall) Renamed(name string) []Splice {
	return c.replacedBy("__ref("+quoteAlways(name)+")", name)
}

// Mentions reports whether a name occurs anywhere in the query.
func (q *ModelQuery) Mentions(name string) bool {
	return slices.ContainsFunc(syntax.Tokenize(q.text).List, func(t syntax.Token) bool { return t.IsName() && t.Name() == name })
}

// StringConstants lists the plain string constants of the query.
func (q *ModelQuery) StringConstants() (constants []string) {
	syntax.Walk(q.tree, func(t syntax.Tree) bool {
		if constant, ok := t.(*pg.A_Const); ok && constant.GetSval() != nil {
			constants = append(constants, constant.GetSval().Sval)
		}
		return true
	})
	return constants
}
