package typing

import (
	"encoding/hex"
	"encoding/json"
	"math/big"
	"net/netip"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/text"
)

// Value normalizes a constant of a built-in type. Where exact is false, a different result may still be the same
// value.
func Value(text string, t Type) (name string, exact bool) {
	clean := strings.ToLower(strings.TrimSpace(text))
	switch t.Base {
	case "unknown", "text", "character varying", "character", "name", `"char"`, "citext", "json", "xml", "ltree":
		return text, true
	case "smallint", "integer", "bigint", "numeric", "oid":
		return decimal(clean)
	case "real", "double precision":
		number, err := strconv.ParseFloat(clean, 64)
		if t.Base == "real" {
			number = float64(float32(number))
		}
		return unlessFailed(strconv.FormatFloat(number, 'g', -1, 64), text, err)
	case "money":
		// Other settings of lc_monetary have other symbols and precisions, so this is never exact.
		number, ok := decimal(strings.NewReplacer("$", "", ",", "", "(", "-", ")", "").Replace(clean))
		if amount := new(big.Rat); ok && amount.UnmarshalText([]byte(number)) == nil {
			return amount.FloatString(2), false
		}
	case "boolean":
		truth := clean != "" && (strings.HasPrefix("true", clean) || strings.HasPrefix("yes", clean) || clean == "on" || clean == "1")
		return strconv.FormatBool(truth), true
	case "uuid":
		return strings.NewReplacer("-", "", "{", "", "}", "").Replace(clean), true
	case "bit", "bit varying":
		return bits(clean), true
	case "bytea":
		if strings.HasPrefix(text, `\x`) {
			return strings.ReplaceAll(clean[2:], " ", ""), true
		}
		if strings.Contains(text, `\`) {
			return text, false
		}
		return hex.EncodeToString([]byte(text)), true
	case "jsonb":
		return jsonb(text)
	case "inet", "cidr":
		if address, err := netip.ParseAddr(clean); err == nil {
			return netip.PrefixFrom(address, address.BitLen()).String(), true
		}
		prefix, err := netip.ParsePrefix(clean)
		return unlessFailed(prefix.String(), text, err)
	case "point", "box", "line", "lseg", "path", "polygon", "circle", "macaddr", "macaddr8", "int4range", "int8range", "numrange", "daterange":
		return strings.ReplaceAll(clean, " ", ""), false
	case "geometry", "geography":
		return spatialValue(clean, t.Base)
	case "vector":
		return vectorValue(clean)
	case "jsonpath":
		return jsonPathNoise().ReplaceAllString(text, "$1$2$3"), false
	case "interval":
		return interval(clean)
	case "date", "time without time zone", "timestamp without time zone", "timestamp with time zone":
		return normalizeTime(clean, t.Base)
	}
	return text, text == ""
}

// jsonPathNoise matches the quotes that PostgreSQL adds around keys, other strings whole, and blanks.
var jsonPathNoise = text.Pattern(`([.$])"([a-zA-Z_]\w*)"|("(?:[^"\\]|\\.)*")|\s`)

func unlessFailed(name, text string, err error) (string, bool) {
	if err != nil {
		return text, false
	}
	return name, true
}

// decimal keeps the scale, as a numeric does: 1.50 is not 1.5.
func decimal(text string) (string, bool) {
	const mostDigits = 1000
	text = strings.ReplaceAll(text, "_", "")
	if strings.ContainsAny(text, "xob") {
		if n, ok := new(big.Int).SetString(text, 0); ok {
			return n.String(), true
		}
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(n, 10), true
	}
	mantissa, power, _ := strings.Cut(text, "e")
	exponent, _ := strconv.Atoi(power) // none is zero
	if len(text) > mostDigits || max(exponent, -exponent) > mostDigits {
		return text, false
	}
	n, ok := new(big.Rat).SetString(text)
	if !ok {
		return text, text == "nan"
	}
	_, fraction, _ := strings.Cut(mantissa, ".")
	return n.FloatString(max(0, len(fraction)-exponent)), true
}

func bits(text string) string {
	digits, hexadecimal := strings.CutPrefix(text, "x")
	if !hexadecimal {
		return strings.TrimPrefix(text, "b")
	}
	var binary strings.Builder
	for _, digit := range digits {
		binary.WriteString(strconv.FormatInt(int64(16|strings.IndexRune("0123456789abcdef", digit)), 2)[1:])
	}
	return binary.String()
}

func jsonb(text string) (string, bool) {
	var value any
	reader := json.NewDecoder(strings.NewReader(text))
	reader.UseNumber()
	if err := reader.Decode(&value); err != nil {
		return text, false
	}
	sorted, err := json.Marshal(plainNumbers(value))
	return unlessFailed(string(sorted), text, err)
}

func plainNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		name, _ := decimal(strings.ToLower(string(v)))
		return json.Number(name)
	case []any:
		for i := range v {
			v[i] = plainNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = plainNumbers(v[key])
		}
	}
	return value
}
