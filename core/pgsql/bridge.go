package pgsql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// The parser has PostgreSQL 16's grammar. When it rejects a statement, the bridge overwrites the
// forms of 17 and 18 with older ones of the same length, so that locations stay true, and then
// puts into the tree what the tree can hold.

// Form is a piece of syntax that is newer than the parser.
type Form uint8

// The forms, with how each shows in the tree.
const (
	NotEnforced     Form = iota // see Stmt.Has
	Enforced                    // see Stmt.Has
	WithoutOverlaps             // see Stmt.Has
	Period                      // see Stmt.Has
	Virtual                     // a CONSTR_GENERATED; see Stmt.Has
	TableNotNull                // a CONSTR_NOTNULL with its column in Keys
	NoInherit                   // a column's CONSTR_NOTNULL with IsNoInherit
	LargeObjects                // default privileges on types; see Stmt.Uses
	SetExpression               // an AT_SetExpression, with the expression in Def
	SetDefault                  // SET STATISTICS -1, or SET ACCESS METHOD heap
	MergeClause                 // a plain WHEN clause
	AtLocal                     // a cast
	SequenceLogging             // nothing: LOGGED or UNLOGGED among an identity's options; see Stmt.Uses
	DomainNotNull               // a check that ALTER DOMAIN adds; see Stmt.Uses
	SQLJSON                     // a call whose arguments are the expressions in it
)

// AT_SetExpression is ALTER COLUMN … SET EXPRESSION AS (…).
const AT_SetExpression AlterTableType = 1000

// Engine is the first major version that has the form.
func (f Form) Engine() int {
	switch {
	case f < SetExpression:
		return 18
	case f == SequenceLogging:
		return 15
	}
	return 17
}

// Newer is one use of a form.
type Newer struct {
	Form Form
	At   int
	// on is the constraint that the form belongs to, if any.
	on *Constraint
}

// Has reports whether a constraint of the statement, that of an ALTER CONSTRAINT too, was written with a form.
func (s *Stmt) Has(c *Constraint, form Form) bool {
	return slices.ContainsFunc(s.Newer, func(n Newer) bool { return n.Form == form && n.on == c })
}

// Uses reports whether the statement was written with a form anywhere.
func (s *Stmt) Uses(form Form) bool {
	return slices.ContainsFunc(s.Newer, func(n Newer) bool { return n.Form == form })
}

type bridge struct {
	Tokens
	text  []byte
	newer []Newer
}

func newBridge(text string) *bridge {
	b := &bridge{Tokens: Tokenize(text), text: []byte(text)}
	table := b.Get(0).IsAny("create", "alter") && b.Until(0, "table") < min(4, b.Len())
	for i, t := range b.List {
		if t.Kind == WordToken && b.text[t.At] != ' ' {
			if table {
				b.tableForm(i)
			}
			b.otherForm(i)
		}
	}
	return b
}

// overwrite puts older text, padded with blanks, in the place of some tokens.
func (b *bridge) overwrite(from, to int, older string) {
	at := b.Get(from).At
	span := b.text[at : at+len(b.Cut(from, to))]
	for i := copy(span, older); i < len(span); i++ {
		span[i] = ' '
	}
}

func (b *bridge) replace(form Form, from, to int, older string) {
	b.overwrite(from, to, older)
	b.newer = append(b.newer, Newer{Form: form, At: b.Get(from).At})
}

func (b *bridge) tableForm(i int) {
	before, after := b.Get(i-1), b.Get(i+1)
	startsConstraint := before.IsAny("(", ",", "add") || b.Get(i-2).Is("constraint") && b.Get(i-3).IsAny("(", ",", "add")
	endsClause := after.Kind == NoToken || after.IsAny(",", ")", "not", "deferrable", "initially", "no", "constraint", "default", "check", "unique", "references")
	startsOperand := before.Kind == OperatorToken || before.IsAny("(", ",", "and", "or", "when", "then", "else")
	switch {
	case b.Match(i, "not", "enforced") && !startsOperand:
		b.replace(NotEnforced, i, i+2, "")
	case b.Match(i, "enforced") && endsClause && !startsOperand && !before.IsAny("not", "column", "constraint", "to", "references", "."):
		b.replace(Enforced, i, i+1, "")
	case b.Match(i, "without", "overlaps"):
		b.replace(WithoutOverlaps, i, i+2, "")
	case b.Match(i-1, ",", "period") && after.IsName() && b.Get(i+2).Is(")") && b.inForeignKey(i):
		b.replace(Period, i, i+1, "")
	case b.Match(i, "generated", "always", "as", "(") && !b.Get(b.Next(i+3)).Is("stored"):
		b.replace(Virtual, i, i+3, "CHECK")
		if end := b.Next(i + 3); b.Get(end).Is("virtual") {
			b.overwrite(end, end+1, "")
		}
	case b.Match(i, "not", "null") && startsConstraint && b.Get(i+2).IsName():
		b.replace(TableNotNull, i, i+3, "CHECK("+b.Get(i+2).Text+")")
	case b.Match(i-2, "not", "null", "no", "inherit"):
		b.replace(NoInherit, i, i+2, "")
	case b.Get(i).IsAny("logged", "unlogged") && b.followsSequenceName(i):
		b.replace(SequenceLogging, i, i+1, "")
	case b.Match(i, "set", "expression", "as"):
		b.replace(SetExpression, i+1, i+3, "DEFAULT")
	case b.Match(i, "set", "statistics", "default"):
		b.replace(SetDefault, i+2, i+3, "-1")
	case b.Match(i, "set", "access", "method", "default"):
		b.replace(SetDefault, i+3, i+4, "heap")
	}
}

// followsSequenceName is where pg_dump says that an identity's sequence is logged and its table is not, or the reverse.
func (b *bridge) followsSequenceName(i int) bool {
	return b.Match(i-3, "sequence", "name") && !b.Get(i-1).Is(".") || b.Match(i-5, "sequence", "name") && b.Get(i-2).Is(".")
}

// inForeignKey tells a key's PERIOD from a table's last column, named period.
func (b *bridge) inForeignKey(i int) bool {
	for i--; b.Get(i).IsName() || b.Get(i).Is(","); {
		i--
	}
	for i--; b.Get(i - 1).Is("."); {
		i -= 2
	}
	return b.Get(i-1).IsAny("foreign", "references")
}

func (b *bridge) otherForm(i int) {
	switch {
	case b.Match(i-1, "on", "large", "objects") && b.Match(0, "alter", "default"):
		b.replace(LargeObjects, i, i+2, "TYPES")
	case b.Match(i, "not", "null") && b.Match(0, "alter", "domain") && (b.Get(i-1).Is("add") || b.Match(i-3, "add", "constraint")):
		b.replace(DomainNotNull, i, i+2, "CHECK(1)")
	case b.Match(i, "at", "local"):
		b.replace(AtLocal, i, i+2, "::"+atLocalType)
	case b.Match(i, "not", "matched", "by", "source"):
		b.replace(MergeClause, i, i+4, "MATCHED")
	case b.Match(i, "not", "matched", "by", "target"):
		b.replace(MergeClause, i+2, i+4, "")
	case isSQLJSON(b.Get(i).Name()) && b.Get(i+1).Is("(") && !b.Get(i-1).Is("."):
		b.newer = append(b.newer, Newer{Form: SQLJSON, At: b.Get(i).At})
		for _, option := range jsonOptions(b.Tokens, i+1) {
			if b.Get(option[1]-1).IsAny("passing", "default") {
				b.overwrite(option[0], option[1], ",")
			} else {
				b.overwrite(option[0], option[1], "")
			}
		}
	}
}

const atLocalType = `"@"`

func isSQLJSON(name string) bool {
	return strings.HasPrefix(name, "json") &&
		slices.Contains([]string{"json", "json_scalar", "json_table", "json_value", "json_query", "json_exists", "json_serialize"}, name)
}

// jsonOptions returns the runs of tokens in an SQL/JSON call that are not its expressions.
func jsonOptions(ts Tokens, open int) [][2]int {
	var options [][2]int
	for i := open + 1; ; {
		start := ts.Until(i, "passing", "returning", "as", "format", "columns", "with", "without", "keep", "omit",
			"default", "on", "error", "null", "true", "false", "unknown", "empty")
		word := ts.Get(start)
		switch {
		case word.Kind != WordToken:
			return options
		case word.IsAny("error", "null", "true", "false", "unknown") && !ts.Get(start+1).Is("on"),
			word.IsAny("empty", "keep", "omit", "format", "columns") && (start == i || ts.Get(start-1).IsAny(".", ",")):
			i = start + 1
			continue
		case word.IsAny("passing", "default"):
			i = start + 1
		default:
			if i = ts.Until(start+1, "passing", "default", ","); ts.Get(i).IsAny("passing", "default") {
				i++
			}
		}
		options = append(options, [2]int{start, i})
	}
}

// restore ties each form to its node, and undoes the disguises.
func (b *bridge) restore(trees []*pg.RawStmt) {
	constraints := b.constraints(trees[0].Stmt)
	for i := range b.newer {
		n := &b.newer[i]
		if n.Form == SetExpression {
			b.command(trees[0].Stmt, n.At).Subtype = AT_SetExpression
		}
		for _, c := range constraints {
			if int(c.Location) <= n.At && n.Form < SetExpression && (n.on == nil || c.Location > n.on.Location) {
				n.on = c
			}
		}
		switch c := n.on; {
		case c == nil:
		case n.Form == Virtual:
			c.Contype, c.GeneratedWhen = CONSTR_GENERATED, "a"
		case n.Form == TableNotNull:
			c.Contype, c.Keys, c.RawExpr = CONSTR_NOTNULL, c.RawExpr.GetColumnRef().GetFields(), nil
		case n.Form == NoInherit:
			c.IsNoInherit = true
		}
	}
}

func (b *bridge) constraints(tree *Node) []*Constraint {
	// The parser gives the constraint of an ALTER CONSTRAINT no location.
	commands := b.Items(0, b.Len())
	for i, command := range tree.GetAlterTableStmt().GetCmds() {
		if command := command.GetAlterTableCmd(); command.Subtype == AT_AlterConstraint {
			command.Def.GetConstraint().Location = int32(b.Get(commands[i][0]).At)
		}
	}
	var constraints []*Constraint
	Walk(tree, func(t Tree) bool {
		if c, ok := t.(*Constraint); ok && c.Contype < CONSTR_ATTR_DEFERRABLE {
			constraints = append(constraints, c)
		}
		return true
	})
	return constraints
}

// command returns the command of an ALTER TABLE that holds an offset.
func (b *bridge) command(tree *Node, at int) *AlterTableCmd {
	commands := tree.GetAlterTableStmt().GetCmds()
	if i := len(b.Items(0, b.Index(int32(at)))) - 1; i < len(commands) {
		return commands[i].GetAlterTableCmd()
	}
	return &AlterTableCmd{}
}
