package pgsql

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Clause is the part of a statement that some SQL is.
type Clause uint8

// The clauses that can be bound.
const (
	Default        Clause = iota
	RowExpr               // a check, a generated column, an index's predicate, a cast's USING
	PolicyExpr            // USING or WITH CHECK
	TriggerWhen           // a condition on OLD and NEW
	TriggerCall           // f('a')
	IndexKeys             // lower(a) text_pattern_ops, b DESC
	ExclusionKeys         // room WITH =, during WITH &&
	PartitionKey          // RANGE (year)
	PartitionBound        // FOR VALUES … or DEFAULT; Site.On is the partitioned table
	Query                 // a view's query
	RoutineBody           // RETURN … or BEGIN ATOMIC … END
	RangeOptions          // subtype_diff = float8mi
	Statement             // the statements of a verbatim element
	Identity              // what follows the class in the DROP of a verbatim element
)

// Site is the context of some SQL: its clause, and what is in scope.
type Site struct {
	Clause Clause
	// On is the table, domain or view in scope, if any.
	On schema.ID
	// Type is the type that the value is assigned to, if any.
	Type schema.Type
	// Params are those of the routine whose body it is.
	Params []schema.Param
}

// frame is a statement to wrap a clause in for parsing. Only one kind of clause fits its gap.
type frame struct{ noun, before, after string }

var expressionFrame = frame{"one expression", "CREATE POLICY p ON t USING (", ")"}

var frames = [...]frame{
	Default: expressionFrame, RowExpr: expressionFrame, PolicyExpr: expressionFrame, TriggerWhen: expressionFrame,
	TriggerCall:    {"a call such as audit('orders')", "CREATE TRIGGER t AFTER INSERT ON t EXECUTE FUNCTION ", ""},
	IndexKeys:      {"a list of index keys", "CREATE INDEX ON t (", ")"},
	ExclusionKeys:  {"a list of keys, each WITH an operator", "ALTER TABLE t ADD EXCLUDE (", ")"},
	PartitionKey:   {"a partition key such as RANGE (year)", "CREATE TABLE t () PARTITION BY ", " USING m"},
	PartitionBound: {"FOR VALUES … or DEFAULT", "ALTER TABLE t ATTACH PARTITION p ", ""},
	Query:          {"one query", "CREATE VIEW v AS ", " WITH CHECK OPTION"},
	RoutineBody:    {"RETURN … or BEGIN ATOMIC … END", "CREATE FUNCTION f() ", ""},
	RangeOptions:   {"a list of range options", "CREATE TYPE t AS RANGE (", ")"},
	Statement:      {"SQL", "", ""},
	Identity:       {"the name of an object", "", ""},
}

// trimmed scans text without the comments, blanks and semicolons around it.
func trimmed(text string) syntax.Tokens { return trimmedInto(make([]syntax.Token, 0, 8), text) }

func trimmedInto(list []syntax.Token, text string) syntax.Tokens {
	ts := syntax.Tokens{Text: text, List: syntax.AppendTokens(list, text)}
	end := ts.Len()
	for ts.Get(end - 1).Is(";") {
		end--
	}
	if core := ts.Cut(0, end); len(core) < len(text) {
		return syntax.Tokens{Text: core, List: syntax.AppendTokens(ts.List[:0], core)}
	}
	return ts
}

// enclose refuses tokens that would reach out of the frame.
func (f frame) enclose(ts syntax.Tokens) error {
	depth := 0
	for _, t := range ts.List {
		depth += t.Nesting()
		if depth < 0 || t.Kind == syntax.UnclosedToken || t.Is(`\`) {
			return f.refuse(ts.Text)
		}
	}
	if depth != 0 || ts.Len() == 0 {
		return f.refuse(ts.Text)
	}
	return nil
}

// parse reads the tokens inside the frame. The tree's locations are len(f.before) too high.
func (f frame) parse(ts syntax.Tokens) (*pg.Node, error) {
	p, err := f.parseAll(ts)
	if err != nil {
		return nil, err
	}
	if len(p.Trees) != 1 {
		return nil, f.refuse(ts.Text)
	}
	return p.Trees[0].Stmt, nil
}

func (f frame) parseAll(ts syntax.Tokens) (syntax.Result, error) {
	if err := f.enclose(ts); err != nil {
		return syntax.Result{}, err
	}
	p, fault := syntax.Parse(f.before + ts.Text + f.after)
	switch {
	case fault == nil:
		return p, nil
	case fault.Code != syntax.SyntaxError:
		return p, fault.Refusal
	case fault.Offset >= len(f.before)+len(ts.Text):
		return p, f.refuse(ts.Text)
	}
	return p, diag.Refuse(syntax.SyntaxError, "%s in: %s", fault.Message, syntax.Excerpt(ts.Text)).WithHint("write %s", f.noun)
}

func (f frame) refuse(text string) error {
	return diag.Refuse(syntax.SyntaxError, "%q is not %s", syntax.Excerpt(text), f.noun).WithHint("write %s, whole and with nothing after it", f.noun)
}
