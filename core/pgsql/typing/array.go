package typing

import "strings"

// ArrayItems reads the constant of a one-dimensional array. A NULL item is nil.
func ArrayItems(text string) ([]*string, bool) {
	rest, opens := strings.CutPrefix(strings.TrimSpace(text), "{")
	rest, closes := strings.CutSuffix(rest, "}")
	if !opens || !closes {
		return nil, false
	}
	var items []*string
	for rest = strings.TrimSpace(rest); rest != ""; {
		item, size := arrayItem(rest)
		if size < 0 {
			return nil, false
		}
		items, rest = append(items, item), strings.TrimSpace(strings.TrimPrefix(rest[size:], ","))
	}
	return items, true
}

func arrayItem(text string) (item *string, size int) {
	var value []byte
	quoted, literal, kept := false, false, 0
	for ; size < len(text) && (quoted || text[size] != ','); size++ {
		switch c := text[size]; {
		case c == '"':
			quoted, literal = !quoted, true
		case c == '\\' && size+1 < len(text):
			size++
			value, literal = append(value, text[size]), true
			kept = len(value)
		case c == '{' && !quoted:
			return nil, -1
		default:
			value = append(value, c)
			if quoted || c > ' ' {
				kept = len(value)
			}
		}
	}
	if formatted := string(value[:kept]); literal || !strings.EqualFold(formatted, "null") {
		item = &formatted
	}
	return item, size
}

// ArrayItem formats a value as an item of an array constant.
func ArrayItem(value string) string {
	if value != "" && !strings.EqualFold(value, "null") && !strings.ContainsAny(value, "{},\"\\ \t\r\n\v\f") {
		return value
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
}
