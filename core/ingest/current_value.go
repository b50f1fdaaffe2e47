package ingest

import (
	"maps"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

func withValue(given map[string][]string, name string, values []string) map[string][]string {
	changed := make(map[string][]string, len(given)+1)
	maps.Copy(changed, given)
	changed[name] = values
	return changed
}

// withCurrentValues replaces each SET … FROM CURRENT with its value, which would be another in a script.
func (im *importer) withCurrentValues(traits []string) []string {
	for i, trait := range traits {
		if head, found := strings.CutSuffix(trait, " FROM CURRENT"); found {
			name := strings.Join(syntax.Tokenize(head).Names(1), ".")
			written, err := pgsql.Traits(head + " TO " + literals(im.currentValue(name)))
			im.check(err)
			traits[i] = written[0]
		}
	}
	return traits
}

// currentValue refuses a parameter whose value comes from the server, wholly or in part.
func (im *importer) currentValue(name string) []string {
	values := im.given[name]
	switch {
	case name == "search_path" && im.pathIsDefault && im.path[0] == schema.Public:
		return append([]string{"$user"}, im.path...)
	case name == "search_path":
		return im.path
	case values == nil, name == "datestyle" && !strings.Contains(strings.Join(values, ","), ","):
		im.fail(diag.Refuse(Unsupported, "FROM CURRENT takes %s from the server, since no SET before it gives the whole value", name).
			WithHint("write the value in place of FROM CURRENT, or import the database that the source built"))
	}
	return values
}

var setInCode = text.Pattern(`(?i)\b(?:set_config\s*\(\s*'+|(?:re)?set\s+(?:local\s+|session\s+)?)([\w.]+)`)

// forgetValuesSetBy is for code that is not read, and may change a parameter.
func (im *importer) forgetValuesSetBy(code syntax.Tokens) {
	if len(im.given) == 0 || im.fromDump {
		return
	}
	for _, match := range setInCode().FindAllStringSubmatch(code.Text, -1) {
		name := strings.ToLower(match[1])
		im.given, im.lasting.given = withValue(im.given, name, nil), withValue(im.lasting.given, name, nil)
	}
}
