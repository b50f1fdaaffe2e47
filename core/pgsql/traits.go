package pgsql

import (
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"

	pg "github.com/pganalyze/pg_query_go/v5"
)

var traitsFrame = frame{"a routine's clauses, such as STABLE STRICT", "CREATE FUNCTION f() RETURNS int ", ""}

// traitOrder is the order in which pg_dump writes a routine's clauses.
var traitOrder = []string{"transform", "window", "volatility", "strict", "security", "leakproof", "cost", "rows", "support", "parallel", "set"}

var flagTraits = map[string]string{"window": "WINDOW", "strict": "STRICT", "security": "SECURITY DEFINER", "leakproof": "LEAKPROOF"}

// listSettings are those whose items PostgreSQL quotes one by one.
var listSettings = []string{"search_path", "temp_tablespaces", "session_preload_libraries", "shared_preload_libraries", "local_preload_libraries"}

// Traits reads a routine's clauses other than its language and body, and returns them in a standard form and order,
// without those that are the default.
func Traits(text string) ([]string, error) {
	options, err := traitNodes(text)
	if err != nil {
		return nil, err
	}
	return TraitsOf(nil, options)
}

func traitNodes(text string) ([]*pg.Node, error) {
	ts := trimmed(text)
	if ts.Len() == 0 {
		return nil, nil
	}
	tree, err := traitsFrame.parse(ts)
	if err != nil {
		return nil, err
	}
	routine := tree.GetCreateFunctionStmt()
	foreign := func(n *pg.Node) bool { return !slices.Contains(traitOrder, n.GetDefElem().Defname) }
	if routine.SqlBody != nil || slices.ContainsFunc(routine.Options, foreign) {
		return nil, traitsFrame.refuse(text)
	}
	return routine.Options, nil
}

// TraitsOf returns a routine's traits after the options of a CREATE FUNCTION or the actions of an ALTER FUNCTION are
// applied to those that it had. It skips AS and LANGUAGE.
func TraitsOf(have []string, options []*pg.Node) ([]string, error) {
	earlier, err := traitNodes(strings.Join(have, " "))
	if err != nil {
		return nil, err
	}
	defaultCost := "100"
	rendered := map[string]string{}
	var settings []*pg.VariableSetStmt
	for _, node := range slices.Concat(earlier, options) {
		option := node.GetDefElem()
		switch name, arg := option.Defname, option.Arg; name {
		case "language":
			if language := ConstantText(arg); language == "c" || language == "internal" {
				defaultCost = "1"
			}
		case "set":
			settings = withSetting(settings, arg.GetVariableSetStmt())
		default:
			rendered[name] = formatTrait(name, arg)
		}
	}
	var traits []string
	for _, name := range traitOrder {
		switch trait := rendered[name]; trait {
		case "", "VOLATILE", "PARALLEL UNSAFE", "ROWS 1000", "COST " + defaultCost:
		default:
			traits = append(traits, trait)
		}
	}
	for _, setting := range settings {
		traits = append(traits, formatSetting(setting))
	}
	return traits, nil
}

// SettingsOf returns the settings among a routine's traits, as name=value. One that is FROM CURRENT has no known value, and is left out.
// So is an interval, which PostgreSQL stores in the IntervalStyle of the session that set it.
func SettingsOf(traits []string) (settings []string) {
	options, _ := traitNodes(strings.Join(traits, " ")) // traits have been parsed before
	for _, option := range options {
		set := option.GetDefElem().GetArg().GetVariableSetStmt()
		if set.GetKind() != pg.VariableSetKind_VAR_SET_VALUE {
			continue
		}
		value := strings.Join(settingValues(set), ", ")
		if !strings.HasPrefix(value, zoneInterval) {
			settings = append(settings, set.Name+"="+value)
		}
	}
	return settings
}

func settingValues(set *pg.VariableSetStmt) []string {
	values := make([]string, len(set.Args))
	for i, arg := range set.Args {
		values[i] = ConstantText(arg)
		if cast := arg.GetTypeCast(); cast != nil {
			values[i] = zoneInterval + Literal(typing.ZoneOffset(values[i], lastIntervalField(cast.TypeName)))
		}
	}
	return values
}

// zoneInterval starts the value of a SET TIME ZONE INTERVAL. Without it '-8:00' is a POSIX zone, whose sign is the opposite.
const zoneInterval = "INTERVAL "

// lastIntervalField reads the parser's mask of fields. SET TIME ZONE takes only HOUR, HOUR TO MINUTE or none.
func lastIntervalField(name *pg.TypeName) string {
	const hour, minute = 1 << 10, 1 << 11
	if len(name.Typmods) == 0 {
		return "second"
	}
	switch name.Typmods[0].GetAConst().GetIval().GetIval() {
	case hour:
		return "hour"
	case hour | minute:
		return "minute"
	}
	return "second"
}

func formatTrait(name string, arg *pg.Node) string {
	switch name {
	case "volatility":
		return strings.ToUpper(ConstantText(arg))
	case "parallel":
		return "PARALLEL " + strings.ToUpper(Ident(ConstantText(arg)))
	case "cost", "rows":
		number, _ := strconv.ParseFloat(ConstantText(arg), 32) // the grammar admits only numbers
		return strings.ToUpper(name) + " " + strconv.FormatFloat(number, 'f', -1, 32)
	case "support":
		return "SUPPORT " + dotted(withoutCatalog(syntax.Strings(arg.GetList().Items)))
	case "transform":
		var types []string
		for _, item := range arg.GetList().Items {
			types = append(types, "FOR TYPE "+dotted(syntax.Strings(item.GetTypeName().Names)))
		}
		return "TRANSFORM " + strings.Join(types, ", ")
	}
	if arg.GetBoolean().GetBoolval() {
		return flagTraits[name]
	}
	return ""
}

// withSetting keeps settings in the order in which they were first set, as PostgreSQL does.
func withSetting(settings []*pg.VariableSetStmt, set *pg.VariableSetStmt) []*pg.VariableSetStmt {
	same := func(other *pg.VariableSetStmt) bool { return strings.EqualFold(other.Name, set.Name) }
	switch at := slices.IndexFunc(settings, same); {
	case set.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		return nil
	case set.Kind == pg.VariableSetKind_VAR_RESET, set.Kind == pg.VariableSetKind_VAR_SET_DEFAULT:
		return slices.DeleteFunc(settings, same)
	case at >= 0:
		settings[at] = set
		return settings
	}
	return append(settings, set)
}

func formatSetting(set *pg.VariableSetStmt) string {
	name := syntax.Fold(set.Name)
	head := "SET " + dotted(strings.Split(name, "."))
	if set.Kind == pg.VariableSetKind_VAR_SET_CURRENT {
		return head + " FROM CURRENT"
	}
	values := settingValues(set)
	if !slices.Contains(listSettings, name) {
		values = []string{strings.Join(values, ", ")}
	}
	for i, value := range values {
		values[i] = Literal(value)
	}
	return head + " TO " + strings.Join(values, ", ")
}
