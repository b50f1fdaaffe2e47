package release

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// keyedByColumns lists the views and routines that may turn a relation's rows into values with its columns' names as keys,
// as to_jsonb(t) does. They name no column, and yet their results change with each.
func keyedByColumns(c *schema.Catalog, relation *schema.Element) (users []*schema.Element) {
	for _, user := range c.Dependents(relation.ID, schema.KindView|schema.AnyRoutine) {
		var sql schema.SQL
		if user.Routine() != nil {
			sql = user.Routine().SQLBody
		} else {
			sql = user.View().Query
		}
		if makesKeys(sql.Text) && pgsql.ReadsWholeRow(c, sql, relation.ID) {
			users = append(users, user)
		}
	}
	for _, use := range pgsql.RoutinesNaming(c, relation) {
		if def := use.User.Routine(); def != nil && use.Bound && makesKeys(def.Body) && mayHoldRow(syntax.Tokenize(def.Body), relation.Name) {
			users = append(users, use.User)
		}
	}
	return users
}

func makesKeys(code string) bool {
	code = strings.ToLower(code)
	return slices.ContainsFunc([]string{"to_json", "json_agg", "jsonb_agg", "_build_", "_populate_record", "json_array", "json_object", "jsonb_object", "hstore"},
		func(name string) bool { return strings.Contains(code, name) })
}

// mayHoldRow reports whether a body takes a relation's row as one value, or may gather it with a * or in a variable.
func mayHoldRow(ts syntax.Tokens, relation string) bool {
	for i, t := range ts.List {
		if t.Is("rowtype") || t.Is("*") && ts.Get(i-1).IsAny("select", "returning", "distinct", ",", ".") {
			return true
		}
	}
	return ts.UsesWholeRow(relation)
}

// findKeyed returns the routines that would give new clients the old columns as keys. A copy meets the stand-ins.
// It refuses such a view, since a view's copy reads the tables.
func (s *splitter) findKeyed() (routines []*schema.Element, f *fault) {
	for _, home := range s.end.Children(0, schema.KindSchema) {
		for _, relation := range s.end.Children(home.ID, schema.KindTable|schema.AnyView) {
			now := s.mid.Get(relation.ID)
			if now == nil || len(s.shownAs(now)) == 0 {
				continue
			}
			for _, user := range keyedByColumns(s.end, relation) {
				if user.Routine() == nil {
					return nil, s.faultAt(relation.ID, s.end.Describe(user)+" takes whole rows of "+relation.Name+", so new clients would get the old columns as keys; name the columns in it")
				}
				routines = append(routines, user)
			}
		}
	}
	return routines, nil
}
