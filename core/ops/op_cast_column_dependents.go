package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// admitUsers refuses a cast that would break something that uses the column, as far as that can be known without a
// server.
func (o *CastColumn) admitUsers(c *schema.Catalog) error {
	column := c.Get(o.On)
	for _, user := range c.Dependents(column.Parent, schema.KindColumn) {
		if user.Column().Type.Element == column.Parent && c.Get(user.Parent).Kind == schema.KindTable {
			return diag.Refuse(NeverRuns, "%s stores rows of %s, whose columns therefore cannot change their types", c.Describe(user), c.Path(column.Parent)).
				WithHint("first cast that column to text or jsonb, and cast it back afterwards")
		}
	}
	rules := typing.Rules{Catalog: c}
	from, to := rules.Underlying(typing.Of(column.Column().Type)), rules.Underlying(typing.Of(o.Type))
	if !rules.Understands(from) || !rules.Understands(to) || addsOverloads(c) {
		return nil
	}
	for _, user := range c.Dependents(o.On, schema.KindCheck|schema.KindIndex|schema.AnyView|schema.KindPolicy) {
		incompatible := ""
		if user.Kind == schema.KindIndex && user.Index().Method == "gin" && slices.Contains(keyColumns(user.Index()), o.On) &&
			to == to.Item() && to.Base != "jsonb" && to.Base != "tsvector" {
			incompatible = "gin"
		}
		user.Walk(&schema.Walker{SQL: func(sql *schema.SQL) {
			for _, ref := range sql.Refs {
				if ref.Target == o.On && incompatible == "" {
					incompatible = incompatibleAt(rules, sql.Text, ref, from, to)
				}
			}
		}})
		if incompatible != "" {
			return diag.Refuse(NeverRuns, "%s uses %s on %s, and that takes no %s", c.Describe(user), incompatible, column.Name, pgsql.TypeName(c, o.Type)).
				WithHint("first drop it, and add it again for the new type")
		}
	}
	return nil
}

// incompatibleAt names the built-in function or operator class that is applied directly to a column, if it accepts the old type and not
// the new.
func incompatibleAt(rules typing.Rules, sql string, ref schema.Ref, from, to typing.Type) string {
	before, after := syntax.Tokenize(sql[:ref.At]), syntax.Tokenize(sql[ref.At+ref.Len:])
	if class := after.Get(0).Name(); strings.HasSuffix(class, "_pattern_ops") && !slices.Contains(stringTypes, to.Base) {
		return class
	}
	name := before.Get(before.Len() - 2).Name()
	if !before.Get(before.Len()-1).Is("(") || !after.Get(0).Is(")") || before.Get(before.Len()-3).Is(".") || typing.IsBuiltin(name) {
		return ""
	}
	for _, home := range rules.Catalog.Children(0, schema.KindSchema) {
		if rules.Catalog.Find(home.ID, schema.AnyRoutine|schema.KindVerbatim, name) != nil {
			return ""
		}
	}
	choose := func(t typing.Type) typing.Choice {
		return rules.Choose(typing.Functions(name), typing.Call{Args: []typing.Type{t}})
	}
	// Where the old type was cast to fit, PostgreSQL keeps that cast, and it may serve the new type too.
	if choose(from).Exact && choose(to).Signature == nil {
		return name + "()"
	}
	return ""
}

// addsOverloads reports whether the project has extensions or casts, which may make a type fit.
func addsOverloads(c *schema.Catalog) bool {
	return hasVerbatim(c, "CAST") || hasVerbatim(c, "OPERATOR CLASS") || slices.ContainsFunc(c.Children(0, schema.KindSchema), func(home *schema.Element) bool {
		return len(c.Children(home.ID, schema.KindExtension)) > 0
	})
}

// expects allows, besides the recorded column, one that has been given the cast's own collation or type by hand. An expression would
// convert the values of the latter twice.
func (o *CastColumn) expects(w *Script, e *schema.Element) expectedColumn {
	old := *e.Column()
	defs, early := []schema.Column{old}, old
	early.Collation = o.Collation
	if o.Collation != old.Collation {
		defs = append(defs, early)
	}
	early.Type = o.Type
	if !o.computes(w, e) && !o.Type.Same(old.Type) {
		defs = append(defs, early)
	}
	return expectedColumn{e, defs}
}
