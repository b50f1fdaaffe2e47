package ingest

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// From PostgreSQL 18 a column's NOT NULL is a constraint with a name, as a domain's is from 17.

// notNullName is the name worth recording: none before PostgreSQL 18, nor the one that it would generate.
func (im *importer) notNullName(table schema.ID, column string, c *pgsql.Constraint) string {
	if c.IsNoInherit {
		im.unsupported("a NOT NULL constraint that is NO INHERIT")
	}
	if c.Conname == "" || im.author.Engine < 18 {
		return ""
	}
	return unless(c.Conname, schema.ObjectName(im.Get(table).Name, column, "not_null"))
}

// notNullNamed returns the column of a table, or the domain itself, whose NOT NULL constraint has a name, or nil.
func (im *importer) notNullNamed(holder *schema.Element, name string) *schema.Element {
	has := func(e *schema.Element) bool { return e.Column().NotNull && name == im.NotNullName(e) }
	switch {
	case holder == nil:
	case holder.Kind == schema.KindDomain && im.author.Engine >= 17 && has(holder):
		return holder
	case holder.Kind == schema.KindTable && im.author.Engine >= 18:
		for _, e := range im.Columns(holder.ID) {
			if has(e) {
				return e
			}
		}
	}
	return nil
}

// divertOnNotNull takes over a statement that renames or comments on a NOT NULL constraint, which is no element.
func (im *importer) divertOnNotNull(holder *schema.Element, name string) {
	e := im.notNullNamed(holder, name)
	if e == nil {
		return
	}
	var op ops.Op = &ops.SetNotNullComment{On: e.ID, Comment: im.Stmt.Tree.GetCommentStmt().GetComment()}
	if rename := im.Stmt.Tree.GetRenameStmt(); rename != nil {
		op = &ops.RenameNotNull{On: e.ID, Name: rename.Newname}
	}
	panic(diversion(func() { im.do(op) }))
}

// unvalidated is a NOT NULL that is recorded when it is validated, since the rows may be mended until then.
type unvalidated struct {
	table  schema.ID
	name   string
	op     *ops.AddNotNull
	source diag.Place
}

func (im *importer) addNotNull(table schema.ID, c constraint) {
	column := im.column(table, c.keys(c.Keys)[0])
	op := &ops.AddNotNull{On: column.ID, Name: im.notNullName(table, column.Name, c.Constraint)}
	switch {
	case column.Column().NotNull:
	case c.SkipValidation && c.altering:
		name := cmp.Or(c.Conname, schema.ObjectName(im.Get(table).Name, column.Name, "not_null"))
		im.unvalidated = append(slices.Clip(im.unvalidated), unvalidated{table, name, op, diag.Place{File: im.file, Line: im.Line}})
	default:
		im.do(op)
	}
}

// takeUnvalidated returns the op that stands for a NOT VALID constraint, and forgets it. It returns nil for any other name.
func (im *importer) takeUnvalidated(table schema.ID, name string) *ops.AddNotNull {
	i := slices.IndexFunc(im.unvalidated, func(u unvalidated) bool { return u.table == table && u.name == name })
	if i < 0 {
		return nil
	}
	op := im.unvalidated[i].op
	im.unvalidated = slices.Concat(im.unvalidated[:i], im.unvalidated[i+1:])
	return op
}

func (im *importer) remarkOnUnvalidated() {
	for _, u := range im.unvalidated {
		if column := im.Get(u.op.On); column != nil && !column.Column().NotNull {
			im.remarkAt(u.source, notRecorded, "the NOT VALID constraint "+u.name+", so "+im.Describe(column)+" is nullable")
		}
	}
}
