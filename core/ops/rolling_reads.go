package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// ReachedFrom returns some elements, and what the routines and views among them use, at any depth. enters chooses those.
func ReachedFrom(c *schema.Catalog, used []schema.ID, enters func(*schema.Element) bool) (found []*schema.Element) {
	used = slices.Clone(used)
	for i := 0; i < len(used); i++ {
		e := c.Get(used[i])
		if e == nil {
			continue
		}
		found = append(found, e)
		switch {
		case e.Routine() != nil && enters(e):
			used = union(used, usedInBody(c, e)...)
		case e.View() != nil && enters(e):
			used = union(used, e.Uses()...)
		default:
			used = union(used, schema.IDs(routinesBehind(c, e))...)
		}
	}
	return found
}

// routinesBehind returns the functions that an operator, an aggregate or a cast runs. Any other element has none.
func routinesBehind(c *schema.Catalog, e *schema.Element) (routines []*schema.Element) {
	if e == nil || e.Kind != schema.KindVerbatim || !slices.Contains([]string{"OPERATOR", "AGGREGATE", "CAST"}, e.Verbatim().Class) {
		return nil
	}
	for _, id := range e.Uses() {
		if used := c.Get(id); used != nil && used.Routine() != nil {
			routines = append(routines, used)
		}
	}
	return routines
}

// readBeyondRow lists the relations and columns that an expression on a table's row reads in subqueries, and in the views
// and routines that enters chooses. Where a subquery selects from that table itself, every column that the expression names counts.
func readBeyondRow(c *schema.Catalog, table schema.ID, expr schema.SQL, enters func(*schema.Element) bool) []*schema.Element {
	const relations = schema.KindTable | schema.AnyView
	named, selects := refTargets(expr), hasSubquery(expr)
	joinsItself := selects && slices.Contains(named, table)
	named = slices.DeleteFunc(named, func(id schema.ID) bool {
		// With no subquery, the expression can name a relation only as a type, or as its own row.
		e := c.Get(id)
		return e == nil || !selects && e.Kind.Is(relations) || !joinsItself && e.Parent == table
	})
	return slices.DeleteFunc(ReachedFrom(c, named, enters), func(e *schema.Element) bool {
		return !e.Kind.Is(relations) && (e.Kind != schema.KindColumn || c.Get(e.Parent).Kind != schema.KindTable)
	})
}

// tablesReadBeyondRow is readBeyondRow through every view and routine, for the tables and their columns.
func tablesReadBeyondRow(c *schema.Catalog, table schema.ID, expr schema.SQL) []*schema.Element {
	return slices.DeleteFunc(readBeyondRow(c, table, expr, func(*schema.Element) bool { return true }), func(e *schema.Element) bool { return e.View() != nil })
}

// useTest judges a use in a routine's body, which is at the token i.
type useTest func(use pgsql.Use, ts syntax.Tokens, i int) bool

// usesInBody reports whether a routine's body uses an element in some way.
func usesInBody(c *schema.Catalog, routine *schema.Element, id schema.ID, is useTest) bool {
	body := routine.Routine().Body
	ts := syntax.Tokenize(body)
	for _, site := range pgsql.RoutineSites(c, routine) {
		for _, use := range pgsql.BindCode(c, site, body).Uses() {
			if use.ID == id && is(use, ts, slices.IndexFunc(ts.List, func(t syntax.Token) bool { return t.End() > use.At })) {
				return true
			}
		}
	}
	return false
}

func isNamed(use pgsql.Use, _ syntax.Tokens, _ int) bool { return use.Needed }

// isAssigned reports whether a use is the target of an assignment, such as NEW.slug := ….
func isAssigned(_ pgsql.Use, ts syntax.Tokens, i int) bool {
	for ts.Get(i - 1).Is(".") {
		i -= 2
	}
	return ts.Get(i-1).IsAny(";", "begin", "then", "else", "loop", "into") && ts.Get(ts.NameEnd(i)).IsAny(":", "=", "from")
}

// insertingByPosition returns a routine in which a * over a column's table, or over its trigger's row, gives an INSERT its values.
func (b Between) insertingByPosition(column *schema.Element) *schema.Element {
	isStarred := func(use pgsql.Use, ts syntax.Tokens, i int) bool { return !use.Needed && isInsertedValue(ts, i) }
	for _, use := range pgsql.RoutinesNaming(b.Catalog, column) {
		if use.User.Routine() != nil && usesInBody(b.Catalog, use.User, column.ID, isStarred) {
			return use.User
		}
	}
	for _, trigger := range b.Children(column.Parent, schema.KindTrigger) {
		for _, id := range trigger.Uses() {
			if b.Get(id).Routine() == nil {
				continue
			}
			ts := syntax.Tokenize(b.Get(id).Routine().Body)
			for i, t := range ts.List {
				if t.IsAny("new", "old") && (ts.Match(i+1, ".", "*") && isInsertedValue(ts, i) || ts.Match(i+1, ")", ".", "*") && isInsertedValue(ts, i-1)) {
					return b.Get(id)
				}
			}
		}
	}
	return nil
}

// isInsertedValue reports whether a token is in an INSERT's select list or VALUES, and not in a call or a subquery there.
func isInsertedValue(ts syntax.Tokens, i int) bool {
	for depth := 0; i > 0 && !ts.Get(i).IsAny("insert", "returning", ";"); i-- {
		depth += ts.Get(i - 1).Nesting()
		if depth > 0 {
			if !ts.Get(i-2).IsAny("values", ")") {
				return false
			}
			depth = 0
		}
	}
	return ts.Get(i).Is("insert")
}
