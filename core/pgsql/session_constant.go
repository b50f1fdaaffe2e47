package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// ReadsBySetting refuses a constant whose value would change with the session that runs a script.
const ReadsBySetting diag.Code = "sql-constant-ambiguous"

var (
	isoTime = text.Pattern(`^\d{4}-\d\d?-\d\d?([ T][\d:.]+)?$`)
	// statesZone matches an offset or a zone's name after a time of day or a date.
	statesZone = text.Pattern(`(?i)(:\d\d(\.\d+)?\s*|-\d\d\s+)([+-]\d|z\b|[a-z]{3})|\d\+\d`)
	// yearLast matches a date in digits that does not start with its year.
	yearLast = text.Pattern(`(^|[^\d:./-])\d\d?[./-]\d\d?[./-]\d`)
	utcNames = []string{"utc", "gmt", "etc/utc", "etc/gmt", "0"}
)

// resolveConstant returns a constant's text as any session reads it. It writes in the source's time zone where it can, and
// otherwise refuses what the source's settings decide: a snapshot has the constant and not the settings.
func (b *binding) resolveConstant(t *term, to typing.Type) string {
	value, base := t.detail, b.rules.Underlying(to).Base
	if b.Settings == nil || !strings.ContainsAny(value, "0123456789") {
		return value
	}
	isRange := strings.HasSuffix(base, "range")
	isDated := base == "date" || strings.HasPrefix(base, "timestamp") || isRange && (strings.HasPrefix(base, "ts") || strings.HasPrefix(base, "date"))
	isZoned := strings.HasSuffix(base, " with time zone") || strings.Contains(base, "tz")
	refuse := func(setting, hint string) {
		b.fail(diag.Refuse(ReadsBySetting, "the value of %s depends on the source's %s, which a snapshot does not have", Literal(value), setting).WithHint("%s", hint))
	}
	switch zone, order := b.Settings["timezone"], strings.ToLower(b.Settings["datestyle"]); {
	case isDated && order != "" && order != "iso" && yearLast().MatchString(value):
		refuse("datestyle", "write the year first, as in '2020-01-31'")
	case base == "interval" && strings.EqualFold(b.Settings["intervalstyle"], "sql_standard") && strings.HasPrefix(value, "-"):
		refuse("intervalstyle", "write it in ISO 8601's form, as in 'P-1DT-2H'")
	case base == "money" && b.Settings["lc_monetary"] != "" && t.typ == typing.Untyped:
		refuse("lc_monetary", "cast a number, as in 1.50::money")
	case !isZoned || zone == "" || statesZone().MatchString(value):
	case isoTime().MatchString(value) && t.token >= 0 && slices.Contains(utcNames, strings.ToLower(zone)):
		// The canonical form takes a time with no zone for UTC already.
		b.referInConstant(t, schema.Ref{Form: textRef, Text: Literal(value + "+00")})
	case isoTime().MatchString(value) && t.token >= 0 && strings.Contains(zone, "/"):
		value += " " + zone
		b.referInConstant(t, schema.Ref{Form: textRef, Text: Literal(value)})
	default:
		refuse("timezone", "write its offset in, as in '2020-01-31 00:00+09'")
	}
	return value
}
