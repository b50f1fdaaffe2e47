package typing

import (
	"strings"
	"testing"

	"example.com/retrofit/core/server/scratch/pgtest"
)

// Two constants normalize to the same text exactly when the server prints them alike.
func TestValuesAreAlikeWhereTheServersAre(t *testing.T) {
	db := pgtest.New(t)
	for base, list := range map[string]string{
		"numeric":                     `1|01|+1|1.0|1.00|10e-1|1e3|1000|.5|0.5|-0|0|1.5E+1|15|NaN`,
		"real":                        `1|1.0|0.1|0.100000001|1e10|10000000000|Infinity|inf`,
		"boolean":                     `t|TRUE|y|on|1|f|no|off|0`,
		"interval":                    `1 day|1d|24 hours|24:00|@ 1 week|7 days|1 mon|30 days|1 year|12 months|1.5 hours|01:30:00|90 min|-1 day|1 day ago|1 day -01:00:00|23 h|30|30 s`,
		"date":                        `2020-01-02|2020-1-2|20200102|2020/01/02|2020-01-02 10:00|2020-02-01|epoch|1970-01-01|infinity`,
		"timestamp without time zone": `2020-01-02|2020-01-02 00:00|2020-01-02T00:00:00.000|2020-01-02 00:00:00.5|2020-01-02 00:00+02`,
		"timestamp with time zone":    `2020-01-02 00:00Z|2020-01-02 00:00:00+00|2020-01-02 05:30+05:30|2020-01-01 19:00-05|2020-01-02 00:00+01`,
		"jsonb":                       `{"a":1,"b":2}|{ "b": 2, "a": 1 }|{"a":1.0,"b":2}|{"a":0,"a":1,"b":2}|[1e1]|[10]|"\u0061"|"a"|null`,
		"bytea":                       `ab|\x6162|\x61 62|\x6163`,
		"inet":                        `10.0.0.1|10.0.0.1/32|10.0.0.1/24|::1|0:0:0:0:0:0:0:1/128`,
		"bit varying":                 `1010|B1010|xA|01010`,
	} {
		texts := strings.Split(list, "|")
		printed := strings.Split(db.Query("SELECT v::"+base+" FROM unnest(ARRAY['"+strings.Join(texts, "', '")+"']) v"), "\n")
		for i, text := range texts {
			for j, other := range texts[:i] {
				a, exact := Value(text, Type{Base: base})
				b, _ := Value(other, Type{Base: base})
				if !exact || (a == b) != (printed[i] == printed[j]) {
					t.Errorf("%s: %s is %s, and %s is %s", base, text, a, other, b)
				}
			}
		}
	}
}
