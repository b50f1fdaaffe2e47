package typing

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"example.com/retrofit/core/base/text"
)

var isoMoment = text.Pattern(`^(?:(\d{4})[-/]?(\d\d?)[-/]?(\d\d?))?[ t]*(?:(\d\d?):(\d\d)(?::(\d\d(?:\.\d{1,6})?))?)? *(z|utc|gmt|([+-])(\d\d?):?(\d\d)?)?$`)

// normalizeTime normalizes a date, time or timestamp that is written in ISO order. A timestamp with time zone that
// names no zone depends on the session: it is read as UTC, and is not exact.
func normalizeTime(text, base string) (string, bool) {
	if text == "epoch" {
		text = "1970-01-01 00:00z"
	}
	m := isoMoment().FindStringSubmatch(text)
	if m == nil {
		return text, text == "infinity" || text == "-infinity"
	}
	n := func(i int) int { return int(number(m[i])) }
	at := time.Date(n(1), time.Month(n(2)), n(3), n(4), n(5), 0, 0, time.UTC).Add(time.Duration(math.Round(number(m[6])*1e6)) * time.Microsecond)
	switch base {
	case "date":
		return at.Format(time.DateOnly), true
	case "timestamp with time zone":
		offset := time.Duration(n(9))*time.Hour + time.Duration(n(10))*time.Minute
		if m[8] == "+" {
			offset = -offset
		}
		return at.Add(offset).Format(time.RFC3339Nano), m[7] != ""
	}
	return at.Format(time.RFC3339Nano), true
}

// number reads what a pattern has matched as digits; nothing is zero.
func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64)
	return n
}

// span is an interval as PostgreSQL keeps it: one day is not 24 hours.
type span struct{ months, days, seconds float64 }

var intervalUnits = []struct {
	names string
	span
}{
	{" us usec usecs microsecond microseconds ", span{seconds: 1e-6}}, {" ms msec msecs millisecond milliseconds ", span{seconds: 1e-3}},
	{"  s sec secs second seconds ", span{seconds: 1}}, {" m min mins minute minutes ", span{seconds: 60}},
	{" h hr hrs hour hours ", span{seconds: 3600}}, {" d day days ", span{days: 1}}, {" w week weeks ", span{days: 7}},
	{" mon mons month months ", span{months: 1}}, {" y yr yrs year years ", span{months: 12}},
	{" decade decades ", span{months: 120}}, {" century centuries ", span{months: 1200}},
}

var intervalPart = text.Pattern(`^[@ ,]*([+-]?)(?:(\d+):(\d+)(?::(\d+\.?\d*))?|(\d+\.?\d*) *([a-z]+|$))`)

// interval normalizes an interval that is written with units or as hh:mm:ss.
func interval(text string) (string, bool) {
	total, ok := readInterval(text)
	if !ok {
		return text, false
	}
	return fmt.Sprintf("%.0f mons %.0f days %.6f", total.months, total.days, total.seconds), true
}

func readInterval(text string) (total span, ok bool) {
	rest, ago := strings.CutSuffix(text, " ago")
	for rest != "" {
		m := intervalPart().FindStringSubmatch(rest)
		if m == nil {
			return span{}, false
		}
		amount, unit := number(m[5]), span{}
		if m[5] == "" {
			amount = number(m[2])*3600 + number(m[3])*60 + number(m[4])
		}
		for _, u := range intervalUnits {
			if strings.Contains(u.names, " "+m[6]+" ") {
				unit = u.span
			}
		}
		if unit == (span{}) || unit.seconds == 0 && amount != math.Trunc(amount) {
			return span{}, false
		}
		if (m[1] == "-") != ago {
			amount = -amount
		}
		total = span{total.months + amount*unit.months, total.days + amount*unit.days, total.seconds + amount*unit.seconds}
		rest = rest[len(m[0]):]
	}
	return total, true
}

// ZoneOffset writes the interval of a SET TIME ZONE as PostgreSQL stores it. last is its last field: "hour", "minute" or "second".
func ZoneOffset(text, last string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += " " + last
	}
	total, ok := readInterval(text)
	if !ok || total.months != 0 || total.days != 0 {
		return text
	}
	unit, _ := readInterval("1 " + last)
	seconds, sign := int(math.Trunc(total.seconds/unit.seconds)*unit.seconds), ""
	if seconds < 0 {
		seconds, sign = -seconds, "-"
	}
	return fmt.Sprintf("%s%02d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60)
}
