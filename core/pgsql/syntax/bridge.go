package syntax

import pg "github.com/pganalyze/pg_query_go/v5"

// The parser has PostgreSQL 16's grammar. When it rejects a statement, the bridge overwrites the
// forms of 17 and 18 with older ones of the same length, so that locations stay true, and then
// puts into the tree what the tree can hold.

type bridge struct {
	Tokens
	text       []byte
	newer      []Newer
	mergeLists []mergeList
}

func newBridge(text string) *bridge {
	b := &bridge{Tokens: Tokenize(text), text: []byte(text)}
	table, depth := false, 0
	for i, t := range b.List {
		// CREATE SCHEMA holds further statements, and CREATE TABLE AS a query.
		depth += t.Nesting()
		if depth == 0 && t.IsAny("create", "alter") && (i == 0 || b.Match(0, "create", "schema")) {
			table = b.Until(i, "table") < min(i+4, b.Len()) || b.Match(i+1, "constraint", "trigger")
		}
		table = table && !t.Is("select")
		if t.Kind == WordToken && b.text[t.At] != ' ' {
			if table {
				b.tableForm(i)
			}
			b.otherForm(i)
		}
	}
	b.liftMergeLists()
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
	switch {
	case b.Match(i, "not", "enforced") && b.endsConstraint(i-1):
		b.replace(NotEnforced, i, i+2, "")
	case b.Match(i, "enforced") && b.endsConstraint(i-1):
		b.replace(Enforced, i, i+1, "")
	case b.Match(i, "inherit") && b.altersConstraint(i-1):
		b.replace(Inherit, i, i+1, "")
	case b.Match(i, "no", "inherit") && b.altersConstraint(i-1):
		b.replace(NoInherit, i, i+2, "")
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
	}
}

// endsConstraint reports whether a token can be the last of a constraint, or of one of its attributes.
func (b *bridge) endsConstraint(i int) bool {
	t := b.Get(i)
	switch {
	case t.IsAny("deferrable", "valid", "inherit", "cascade", "restrict", "action", "enforced") && !b.Get(i-1).IsAny("(", ",", "add", "column", "alter", "constraint", "rename"),
		t.IsAny("deferred", "immediate") && b.Get(i-1).Is("initially"), t.IsAny("full", "simple") && b.Get(i-1).Is("match"),
		t.IsAny("null", "default") && b.Get(i-1).Is("set") && b.Get(i-2).IsAny("delete", "update"), t.Is(")"), b.altersConstraint(i):
		return true
	}
	for b.Get(i - 1).Is(".") {
		i -= 2
	}
	return b.Get(i - 1).Is("references")
}

// altersConstraint reports whether a token is the name in ALTER CONSTRAINT.
func (b *bridge) altersConstraint(i int) bool { return b.Match(i-2, "alter", "constraint") }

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
	case b.Match(i, "set", "statistics", "default") && b.Get(0).Is("alter"):
		b.replace(SetDefault, i+2, i+3, "-1")
	case b.Match(i, "set", "access", "method", "default"):
		b.replace(SetDefault, i+3, i+4, "heap")
	case b.Match(0, "alter", "operator") && b.Get(i).IsAny("hashes", "merges") && b.Get(i+1).IsAny(",", ")") && b.Find(0, "set", "(") < i:
		b.replace(BareOption, i, i+1, "h=1")
	case b.Get(0).Is("copy") && b.Get(i).Is("default") && b.Get(i-1).Is("log_verbosity"):
		b.replace(BareOption, i, i+1, "d")
	case b.Get(0).Is("copy") && b.Match(i, "null", "*") && b.Get(i-1).IsAny("force", "not"):
		b.replace(BareOption, i, i+2, "NULL a")
	case i == 0 && b.Match(0, "cluster", "(") && b.Next(1) == b.Len():
		b.replace(BareOption, 1, b.Len(), "")
	case b.Get(0).IsAny("vacuum", "analyze", "analyse") && b.Get(i).Is("only"):
		b.replace(OnlyParent, i, i+1, "")
	case b.Get(0).IsAny("vacuum", "analyze", "analyse") && b.Get(i+1).Is("*"):
		b.replace(OnlyParent, i+1, i+2, "")
	case b.Match(i-1, "on", "large", "objects") && b.Match(0, "alter", "default"):
		b.replace(LargeObjects, i, i+2, "TYPES")
	case b.Match(i, "not", "null") && b.Match(0, "alter", "domain") && (b.Get(i-1).Is("add") || b.Match(i-3, "add", "constraint")):
		b.replace(DomainNotNull, i, i+2, "CHECK(1)")
	case b.Match(i-1, "returning", "with", "(") && b.Get(i+2).IsAny("old", "new"):
		b.replace(ReturningWith, i, b.Next(i+1), "")
	case b.Match(i, "at", "local"):
		b.replace(AtLocal, i, i+2, "::"+atLocalType)
	case b.Match(i, "not", "matched", "by", "source"):
		b.replace(MergeClause, i, i+4, "MATCHED")
	case b.Match(i, "not", "matched", "by", "target"):
		b.replace(MergeClause, i+2, i+4, "")
	case IsSQLJSON(b.Get(i).Name()) && b.Get(i+1).Is("(") && !b.Get(i-1).Is("."):
		b.newer = append(b.newer, Newer{Form: SQLJSON, At: b.Get(i).At})
		for _, option := range JSONOptions(b.Tokens, i+1) {
			if b.Get(option[1]-1).IsAny("passing", "default") {
				b.overwrite(option[0], option[1], ",")
			} else {
				b.overwrite(option[0], option[1], "")
			}
		}
	}
}

const atLocalType = `"@"`

// restore ties each form to its node, and undoes the substitutions.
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
		case n.Form == NoInherit && c.Contype == CONSTR_NOTNULL:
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
