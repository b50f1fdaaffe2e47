package ingest

import (
	"cmp"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// From PostgreSQL 18 a column's NOT NULL is a constraint with a name, as a domain's is from 17.

// notNullName returns the name to record. It is "" before PostgreSQL 18, and for the name that the server would generate.
func (im *importer) notNullName(table schema.ID, column string, c *syntax.Constraint) string {
	if c.Conname == "" || im.author.Engine < 18 {
		return ""
	}
	return unless(c.Conname, schema.ObjectName(im.Get(table).Name, column, "not_null"))
}

// notNullNamed returns the column of a table, or the domain itself, whose NOT NULL constraint has a name, or nil.
func (im *importer) notNullNamed(parent *schema.Element, name string) *schema.Element {
	has := func(e *schema.Element) bool { return e.Column().NotNull && name == im.NotNullName(e) }
	switch {
	case parent == nil:
	case parent.Kind == schema.KindDomain && im.author.Engine >= 17 && has(parent):
		return parent
	case parent.Kind == schema.KindTable && im.author.Engine >= 18:
		for _, e := range im.Columns(parent.ID) {
			if has(e) {
				return e
			}
		}
	}
	return nil
}

// divertOnNotNull takes over a statement that renames or comments on a NOT NULL constraint, which is no element.
func (im *importer) divertOnNotNull(parent *schema.Element, name string) {
	e := im.notNullNamed(parent, name)
	if e == nil {
		return
	}
	var op ops.Op = &ops.SetNotNullComment{On: e.ID, Comment: im.Stmt.Tree.GetCommentStmt().GetComment()}
	if rename := im.Stmt.Tree.GetRenameStmt(); rename != nil {
		op = &ops.RenameNotNull{On: e.ID, Name: rename.Newname}
	}
	panic(diversion(func() { im.do(op) }))
}

func (im *importer) addNotNull(table schema.ID, c constraint) {
	column := im.column(table, c.keys(c.Keys)[0])
	switch {
	case column.Column().NotNull:
	case c.IsNoInherit && (len(im.ChildTables(table)) > 0 || c.SkipValidation && c.altering):
		im.unsupported("a NOT NULL that is NO INHERIT, and is NOT VALID or on a table with children,")
	case c.SkipValidation && c.altering:
		if !column.HasAnnotation(schema.UnvalidatedNotNull) {
			im.do(&ops.SetUnvalidatedNotNull{On: column.ID, Name: cmp.Or(c.Conname, im.NotNullName(column)), Present: true})
		}
	default:
		im.do(&ops.AddNotNull{On: column.ID, Name: im.notNullName(table, column.Name, c.Constraint)})
	}
	if c.IsNoInherit {
		im.do(&ops.SetNotNullInherit{On: column.ID})
	}
}

// dropUnvalidated drops a column's NOT VALID constraint, and returns the op that adds it for all rows. With none it returns nil.
func (im *importer) dropUnvalidated(column *schema.Element) *ops.AddNotNull {
	for _, a := range im.AnnotationsInForce(column) {
		if a.Kind == schema.UnvalidatedNotNull {
			im.do(&ops.SetUnvalidatedNotNull{On: column.ID, Name: a.Key})
			return &ops.AddNotNull{On: column.ID, Name: unless(a.Key, im.NotNullName(column))}
		}
	}
	return nil
}

// takeUnvalidated is dropUnvalidated for a constraint's name.
func (im *importer) takeUnvalidated(table schema.ID, name string) *ops.AddNotNull {
	if im.author.Engine < 18 {
		return nil
	}
	for _, column := range im.Columns(table) {
		if column.Annotated(schema.Annotation{Kind: schema.UnvalidatedNotNull, Key: name}) != "" {
			return im.dropUnvalidated(column)
		}
	}
	return nil
}
