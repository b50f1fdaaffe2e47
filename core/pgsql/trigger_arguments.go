package pgsql

import (
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// columnArguments tells, for the trigger functions that come with PostgreSQL, which arguments name a column.
var columnArguments = map[string]func(position int) bool{
	"moddatetime":                    func(int) bool { return true },
	"insert_username":                func(int) bool { return true },
	"lo_manage":                      func(int) bool { return true },
	"tsvector_update_trigger_column": func(int) bool { return true },
	"tsvector_update_trigger":        func(position int) bool { return position != 1 },
	"autoinc":                        func(position int) bool { return position%2 == 0 },
}

// TriggerArgument is an argument in a trigger's call.
type TriggerArgument struct {
	Value string
	// IsColumn says that the function is known to take it as a column of the trigger's table.
	IsColumn bool

	token syntax.Token
}

// TriggerArguments lists the arguments of a trigger's call.
func TriggerArguments(c *schema.Catalog, trigger *schema.Element) (arguments []TriggerArgument) {
	call := trigger.Trigger().Call
	ts := syntax.Tokenize(Render(c, call))
	isColumn := columnArguments[last(ts.Names(0))]
	for _, ref := range call.Refs {
		if c.Last(ref.Target).Kind == schema.KindFunction {
			isColumn = nil // the user's own function of that name
		}
	}
	open := ts.NameEnd(0)
	for position, item := range ts.Items(open+1, ts.Next(open)-1) {
		t := ts.Get(item[0])
		arguments = append(arguments, TriggerArgument{wordOf(t), isColumn != nil && isColumn(position), t})
	}
	return arguments
}

// FollowTriggerCall returns the text of a trigger's call, with the columns among its arguments under their names in another catalog.
// changed is false if they have the same names there.
func FollowTriggerCall(then, now *schema.Catalog, trigger *schema.Element) (call string, changed bool) {
	var splices []Splice
	for _, argument := range TriggerArguments(now, trigger) {
		column := then.Child(trigger.Parent, schema.KindColumn, argument.Value)
		if !argument.IsColumn || column == nil || nameIn(now, then, column.ID) == column.Name {
			continue
		}
		quote := Ident
		if argument.token.Kind == syntax.StringToken {
			quote = Literal
		}
		splices = append(splices, Splice{argument.token.At, argument.token.End(), quote(now.Get(column.ID).Name)})
	}
	return spliced(Render(now, trigger.Trigger().Call), splices), splices != nil
}
