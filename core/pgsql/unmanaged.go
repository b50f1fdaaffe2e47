package pgsql

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// Triggers, policies and foreign keys that involve a table which no log holds are kept as text. Here they get
// canonical forms, so that the way a dump writes one does not count as drift.

// providedColumns gives a source that no log holds the columns that it is known to have, and leaves it open for others.
func (b *binding) providedColumns(s *source, names []string) {
	if table, known := platform.FindTable(names[0], last(names)); known && b.Catalog.Platform() != "" {
		for _, c := range table.Columns() {
			if c.Type != "" {
				s.columns = append(s.columns, s.derivedColumn(c.Name, c.Name, typing.Of(schema.Type{Text: c.Type})))
			}
		}
	}
	s.leaveOpen()
}

// providedFunctions returns the signatures of a platform's function that takes no optional argument.
func (b *binding) providedFunctions(names []string) (found []typing.Signature) {
	if len(names) != 2 || !platform.TakesPolicies(names[0]) || b.Catalog.Platform() == "" {
		return nil
	}
	for _, f := range platform.Functions {
		if f.Schema == names[0] && f.Name == names[1] {
			s := typing.Signature{Result: typing.Of(schema.Type{Text: f.Result}), Extension: true}
			if name, typ, has := strings.Cut(f.Params, " "); has {
				s.Names, s.Params = []string{name}, []typing.Type{typing.Of(schema.Type{Text: typ})}
			}
			found = append(found, s)
		}
	}
	return found
}

// tableRow returns a table's row under a name, for the expressions of a policy or trigger.
func (b *binding) tableRow(on *term, n *pg.RangeVar, name string) *source {
	s := &source{name: name, place: name, relation: on.id, implied: true, foreign: on.id == 0}
	b.allColumns(s)
	if on.id == 0 {
		b.providedColumns(s, namesOf(n))
	}
	return s
}

func (b *binding) policyStatement(n *pg.CreatePolicyStmt) *term {
	on := b.onRelation(n.Table)
	var roles []string
	for _, role := range n.Roles {
		roles = append(roles, fmt.Sprint(int(role.GetRoleSpec().Roletype), role.GetRoleSpec().Rolename))
	}
	slices.Sort(roles)
	t := newTerm("policy", on).with(fmt.Sprint(n.PolicyName, n.CmdName, n.Permissive, roles))
	b.seeing(b.tableRow(on, n.Table, n.Table.Relname).namespace(), func() {
		t.args = append(t.args, b.exprAs(n.Qual, typing.Boolean), b.exprAs(n.WithCheck, typing.Boolean))
	})
	return t
}

func (b *binding) triggerStatement(n *pg.CreateTrigStmt, from int) *term {
	on := b.onRelation(n.Relation)
	t := newTerm("trigger", on).with(fmt.Sprint(n.Trigname, n.Timing, n.Events, n.Row, syntax.Strings(n.Columns), n.Isconstraint, n.Deferrable, n.Initdeferred))
	for _, node := range n.TransitionRels {
		t.args = append(t.args, newTerm("transition").with(fmt.Sprint(node.GetTriggerTransition().IsNew, node.GetTriggerTransition().Name)))
	}
	slices.SortFunc(t.args[1:], func(x, y *term) int { return strings.Compare(x.detail, y.detail) })
	b.scope.named = []*source{b.tableRow(on, n.Relation, "old"), b.tableRow(on, n.Relation, "new")}
	call := max(b.Find(from, "execute", "function"), b.Find(from, "execute", "procedure")) + 2
	t.args = append(t.args, b.exprAs(n.WhenClause, typing.Boolean), b.triggerCallAt(n, call))
	return t
}

// publishedTable binds an ALTER PUBLICATION that adds one table, and returns nil for other statements.
func (b *binding) publishedTable(statements []*pg.RawStmt) *term {
	if len(statements) != 1 {
		return nil
	}
	n := statements[0].Stmt.GetAlterPublicationStmt()
	if n.GetAction() != pg.AlterPublicationAction_AP_AddObjects || len(n.Pubobjects) != 1 {
		return nil
	}
	return newTerm("published", b.published(n.Pubobjects[0].GetPublicationObjSpec())).with(n.Pubname)
}

// outwardKey binds, as one, the statements that add a foreign key to a table that no log holds, and then validate, alter
// or rename it. For other statements it returns nil.
func (b *binding) outwardKey(statements []*pg.RawStmt) *term {
	if len(statements) == 0 || len(statements[0].Stmt.GetAlterTableStmt().GetCmds()) != 1 {
		return nil
	}
	add := statements[0].Stmt.GetAlterTableStmt()
	key := add.Cmds[0].GetAlterTableCmd().Def.GetConstraint()
	if key.GetPktable() == nil || b.find(namesOf(add.Relation), schema.KindTable) == nil {
		return nil
	}
	table := b.onRelation(add.Relation)
	t := newTerm("outward key", table, b.ownColumns(table.id, key.FkAttrs, b.Find(0, "foreign", "key")+3))
	if target := b.find(namesOf(key.Pktable), schema.KindTable); target != nil {
		b.referenced(key)
	} else {
		b.referToSchema(b.token(key.Pktable.Location))
	}
	t.args = append(t.args, b.ownColumns(table.id, key.FkDelSetCols, b.Until(b.Find(0, "on", "delete"), "(")+1))
	referenced := strings.Join(syntax.Strings(key.PkAttrs), ",")
	if referenced == "" { // only a server knows, so a different list may still be the same key
		referenced, b.unsure = platform.PrimaryKeyOf(key.Pktable.Relname), true
	}
	t.args = append(t.args, &term{op: constantOp, detail: referenced})
	valid, flags := !key.SkipValidation, key
	for _, later := range statements[1:] {
		alter := later.Stmt.GetAlterTableStmt()
		if relation := alter.GetRelation(); relation != nil {
			b.onRelation(relation)
		} else if relation := later.Stmt.GetRenameStmt().GetRelation(); relation != nil {
			b.onRelation(relation)
		}
		for _, node := range alter.GetCmds() {
			if command := node.GetAlterTableCmd(); command.Subtype == syntax.AT_AlterConstraint {
				flags = command.Def.GetConstraint()
			} else {
				valid = valid || command.Subtype == syntax.AT_ValidateConstraint
			}
		}
	}
	return t.with(fmt.Sprint(b.foreignName(namesOf(key.Pktable)), key.FkMatchtype, key.FkUpdAction, key.FkDelAction, valid, flags.Deferrable, flags.Initdeferred))
}

// ownColumns binds a list of a table's columns, the first of which is at a token.
func (b *binding) ownColumns(table schema.ID, names []*pg.Node, at int) *term {
	t := newTerm("columns")
	for i, name := range syntax.Strings(names) {
		column := b.Catalog.Child(table, schema.KindColumn, name)
		if column == nil {
			return b.fail(unresolved("%s has no column %s", b.Catalog.Path(table), Ident(name)).WithHint("check the name"))
		}
		b.refer(columnRef, at+2*i, at+2*i+1, column.ID)
		t.args = append(t.args, &term{op: "own column", id: column.ID})
	}
	return t
}
