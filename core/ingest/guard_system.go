package ingest

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A server's catalogs also list PostgreSQL's own objects, which the oplog lacks. A guard that may find one of those is not answered.

// informationSchema lists its tables, views and domains.
var informationSchema = strings.Fields(`administrable_role_authorizations applicable_roles attributes cardinal_number character_data
	character_sets check_constraint_routine_usage check_constraints collation_character_set_applicability collations column_column_usage
	column_domain_usage column_options column_privileges column_udt_usage columns constraint_column_usage constraint_table_usage
	data_type_privileges domain_constraints domain_udt_usage domains element_types enabled_roles foreign_data_wrapper_options
	foreign_data_wrappers foreign_server_options foreign_servers foreign_table_options foreign_tables information_schema_catalog_name
	key_column_usage parameters referential_constraints role_column_grants role_routine_grants role_table_grants role_udt_grants
	role_usage_grants routine_column_usage routine_privileges routine_routine_usage routine_sequence_usage routine_table_usage routines
	schemata sequences sql_features sql_identifier sql_implementation_info sql_parts sql_sizing table_constraints table_privileges tables
	time_stamp transforms triggered_update_columns triggers udt_privileges usage_privileges user_defined_types user_mapping_options
	user_mappings view_column_usage view_routine_usage view_table_usage views yes_or_no cardinal_number_domain_check yes_or_no_check`)

var systemColumns = []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}

func isSystemName(name string) bool {
	name = strings.TrimPrefix(name, "_") // an array type
	return isSystem(name) || slices.Contains(informationSchema, name)
}

// mayFindSystemRows reports whether no condition limits a query to objects that the oplog holds. Its tables are taken to be joined.
func (im *importer) mayFindSystemRows(tables []*syntax.RangeVar, conditions []*syntax.Node, outer []row) bool {
	const neverBuiltIn = schema.KindEnumValue | schema.KindPolicy | schema.KindTrigger | schema.KindMaterializedView | schema.KindSequence | schema.KindExtension
	for _, table := range tables {
		r, kinds := im.blankRow(table)
		if kinds&^neverBuiltIn == 0 || slices.ContainsFunc(conditions, func(c *syntax.Node) bool { return limitsToOplog(c, r, kinds, outer) }) {
			return false
		}
	}
	return len(tables) > 0
}

// limitsToOplog reports whether a condition on a row fails for all of PostgreSQL's own objects.
func limitsToOplog(condition *syntax.Node, r row, kinds schema.Kind, outer []row) bool {
	limits := func(c *syntax.Node) bool { return limitsToOplog(c, r, kinds, outer) }
	if logic := condition.GetBoolExpr(); logic != nil {
		return logic.Boolop == syntax.AND_EXPR && slices.ContainsFunc(logic.Args, limits) ||
			logic.Boolop == syntax.OR_EXPR && !slices.ContainsFunc(logic.Args, func(c *syntax.Node) bool { return !limits(c) })
	}
	n := condition.GetAExpr()
	if n == nil || n.Lexpr == nil {
		return false
	}
	column, values := withoutCasts(n.Lexpr), n.Rexpr.GetList().GetItems()
	if values == nil {
		values = []*syntax.Node{n.Rexpr}
	}
	if r.fact(column) == "" {
		column, values = withoutCasts(n.Rexpr), []*syntax.Node{n.Lexpr}
	}
	fact := r.fact(column)
	isSchemaName := fact == "schema" || fact == "name" && kinds == schema.KindSchema
	if operator := last(syntax.Strings(n.Name)); operator != "=" {
		has := func(name string) bool {
			return slices.ContainsFunc(values, func(value *syntax.Node) bool { return constant(withoutCasts(value)) == name })
		}
		return operator == "<>" && isSchemaName && has("pg_catalog") && has("information_schema")
	}
	identifies := slices.Contains([]string{"id", "parent", "home", "schema", "table"}, fact) || fact == "name" && kinds != schema.KindColumn
	return identifies && !slices.ContainsFunc(values, func(value *syntax.Node) bool {
		value = withoutCasts(value)
		switch {
		case value.GetColumnRef() != nil:
			return !slices.ContainsFunc(outer, func(o row) bool { return o.fact(value) != "" })
		case isSchemaName:
			return isSystem(constant(value))
		}
		// Object identifiers are checked where they are looked up.
		return (fact == "name" || fact == "table") && isSystemName(constant(value))
	})
}

// mayFindImplicitRows reports whether a query's conditions leave in the triggers that enforce foreign keys, or the constraints that stand for NOT NULL.
func (im *importer) mayFindImplicitRows(table string, r row, conditions []*syntax.Node) bool {
	if table != "pg_trigger" && table != "table_constraints" && (table != "pg_constraint" || im.author.Engine < 18) {
		return false
	}
	return !slices.ContainsFunc(conditions, func(condition *syntax.Node) bool {
		var facts, values []string
		syntax.Walk(condition, func(t syntax.Tree) bool {
			switch n := t.(type) {
			case *syntax.ColumnRef:
				facts = append(facts, r.factNamed(syntax.Strings(n.Fields)))
			case *syntax.A_Const:
				values = append(values, n.GetSval().GetSval())
			}
			return true
		})
		asksKind := slices.Contains(facts, "words") && !slices.Contains(values, "CHECK") || slices.Contains(facts, "constraintLetter") && !slices.Contains(values, "n")
		return asksKind || slices.Contains(facts, "name") || slices.Contains(facts, "isInternal")
	})
}

// withoutCasts also takes off lower().
func withoutCasts(n *syntax.Node) *syntax.Node {
	if cast := n.GetTypeCast(); cast != nil {
		return withoutCasts(cast.Arg)
	}
	if call := n.GetFuncCall(); call != nil && len(call.Args) == 1 && last(syntax.Strings(call.Funcname)) == "lower" {
		return withoutCasts(call.Args[0])
	}
	return n
}

// isImplicitType reports whether PostgreSQL may have made an array or multirange type of a name along with another type.
func (im *importer) isImplicitType(name string) bool {
	element, isArray := strings.CutPrefix(name, "_")
	if isArray && (im.mayHaveType(element) || im.isImplicitType(element)) {
		return true
	}
	return slices.ContainsFunc(im.Children(0, schema.KindSchema), func(home *schema.Element) bool {
		return isArray && im.Find(home.ID, schema.TypeNames, element) != nil ||
			slices.ContainsFunc(im.Children(home.ID, schema.KindRange), func(e *schema.Element) bool {
				_, made := pgsql.MultirangeName(im.Catalog, e)
				return made == name
			})
	})
}

// isConstructor reports whether a function of a name comes with a range type.
func (im *importer) isConstructor(name string) bool {
	return !strings.HasPrefix(name, "_") && im.isImplicitType(name) ||
		slices.ContainsFunc(im.Children(0, schema.KindSchema), func(home *schema.Element) bool { return im.Find(home.ID, schema.KindRange, name) != nil })
}

// isNotNullName reports whether a column's NOT NULL has a name, under which PostgreSQL 18 lists it in pg_constraint.
func (im *importer) isNotNullName(name string) bool {
	if im.author.Engine < 18 {
		return false
	}
	for e := range im.Catalog.Tree(0) {
		if e.Kind == schema.KindColumn && e.Column().NotNull && im.NotNullName(e) == name {
			return true
		}
	}
	return false
}
