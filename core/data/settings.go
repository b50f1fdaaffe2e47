package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

// valueSettings decide what value a text stands for, or what text a value is cast to.
var valueSettings = []string{
	"timezone", "timezone_abbreviations", "datestyle", "intervalstyle", "lc_monetary", "lc_numeric", "lc_time", "array_nulls",
	"extra_float_digits", "bytea_output", "xmlbinary", "default_text_search_config", "transform_null_equals",
}

// ReplicationRole decides which triggers and foreign keys see a change to rows. Records keep it as they keep the others.
const ReplicationRole = "session_replication_role"

// The parameters that decide as whom a record runs.
const (
	Role          = "role"
	Authorization = "session_authorization"
	RowSecurity   = "row_security"
)

var customName = text.Pattern(`^[\pL_][\pL\d_$]*(\.[\pL_][\pL\d_$]*)+$`)

// IsCustom reports whether a parameter is an application's or an extension's, or one that audit triggers read in the same way.
func IsCustom(name string) bool {
	return name == "application_name" || strings.Contains(name, ".") && customName().MatchString(name)
}

func isRecordSetting(name string) bool {
	return DecidesValues(name) || IsCustom(name) || slices.Contains([]string{ReplicationRole, Role, Authorization, RowSecurity}, name)
}

// DecidesValues reports whether a parameter, in lower case, is one that Settings follow.
func DecidesValues(name string) bool { return slices.Contains(valueSettings, name) }

// Setting is a parameter with the text of its value.
type Setting struct{ Name, Value string }

// Settings are those under which a source's statements ran, in the order that it made them.
type Settings []Setting

// With returns the settings after one more SET; an empty value resets.
func (s Settings) With(name, value string) Settings {
	// A datestyle may give only the style or only the order of fields, and then keeps the other.
	adds := name == "datestyle" && value != ""
	s = slices.DeleteFunc(slices.Clone(s), func(old Setting) bool { return old.Name == name && (!adds || old.Value == value) })
	if value != "" {
		s = append(s, Setting{name, value})
	}
	return s
}

// After returns the statements that put the settings in force in place of some earlier ones.
func (s Settings) After(earlier Settings) (statements []string) {
	for _, setting := range earlier {
		statements = append(statements, "RESET "+pgsql.ParameterName(setting.Name))
	}
	for _, setting := range s {
		statements = append(statements, "SET "+pgsql.ParameterName(setting.Name)+" = "+pgsql.Literal(setting.Value))
	}
	return slices.Compact(statements)
}

// ByName returns each parameter's values, with commas between them. It is nil for no settings.
func (s Settings) ByName() map[string]string {
	if len(s) == 0 {
		return nil
	}
	values := map[string]string{}
	for _, setting := range s {
		values[setting.Name] = strings.TrimPrefix(values[setting.Name]+","+setting.Value, ",")
	}
	return values
}

func (s Settings) forScript() (settings []emit.Setting) {
	for _, setting := range s {
		settings = append(settings, emit.Setting{Name: setting.Name, Value: pgsql.Literal(setting.Value)})
	}
	return settings
}

// refuseHiddenSetting refuses a query or DO block that changes such a setting, since the rows after it would not carry that.
func refuseHiddenSetting(s statement, at diag.Place) error {
	if !s.Get(0).IsAny("select", "do") {
		return nil
	}
	if name := settingChangedBy(s.text); name != "" {
		return diag.Refuse(NotData, "this statement changes %s, which decides how the rows after it are read", name).At(at).
			WithHint("write it as a SET statement of its own, and use retrofit import")
	}
	return nil
}

func settingChangedBy(sql string) string {
	ts := syntax.Tokenize(sql)
	for i, t := range ts.List {
		name := ""
		switch {
		case t.Kind == syntax.StringToken && ts.Get(0).Is("do"):
			name = settingChangedBy(blockBody(t))
		case ts.Match(i, "set_config", "("):
			name = strings.Trim(ts.Get(i+2).Text, "'")
		case t.IsAny("set", "reset") && ts.Get(i-1).IsAny(";", "begin", "then", "else", "loop"):
			if ts.Get(i+1).IsAny("local", "session") {
				i++
			}
			name = ts.Get(i + 1).Name()
			if ts.Match(i+1, "time", "zone") {
				name = "timezone"
			}
		}
		name = strings.ToLower(name)
		if DecidesValues(name) {
			return name
		}
	}
	return ""
}
