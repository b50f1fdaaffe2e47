package drift

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// A server shows some objects by their final state, and not by the statements that made them.

// sameOutcome compares two verbatim elements by what their statements amount to, for the classes where that can be worked out.
func (m *comparison) sameOutcome(h, s *schema.Element) (same, known bool) {
	describe := map[string]func(*schema.Catalog, *schema.Element) map[string]string{
		"TEXT SEARCH CONFIGURATION": searchMappings, "COLLATION": collationSettings,
	}[h.Verbatim().Class]
	if describe == nil {
		return false, false
	}
	ours, theirs := describe(m.log.Catalog, h), describe(m.source.Catalog, s)
	return maps.Equal(ours, theirs), ours != nil && theirs != nil
}

// definitionOptions reads the `(name = value, …)` of a CREATE, each value as its tokens write it.
func definitionOptions(ts syntax.Tokens) map[string][]string {
	options, open := map[string][]string{}, ts.Find(0, "(")
	if open < 0 {
		return options
	}
	for _, item := range ts.Items(open+1, ts.Next(open)-1) {
		value := []string{"true"}
		if at := item[0] + 2; at < item[1] && ts.Get(at).IsName() {
			value = ts.Names(at)
		} else if at < item[1] {
			value = []string{strings.ReplaceAll(strings.Trim(ts.Get(at).Text, "'"), "''", "'")}
		}
		options[ts.Get(item[0]).Name()] = value
	}
	return options
}

// findVerbatim resolves a name as a statement of an element's has it: in the schema that it gives, or else in the element's own or public.
func findVerbatim(c *schema.Catalog, user *schema.Element, class string, names []string) *schema.Element {
	homes := []*schema.Element{c.Get(user.Parent), c.FindSchema("public")}
	if len(names) > 1 {
		homes = []*schema.Element{c.FindSchema(names[len(names)-2])}
	}
	for _, home := range slices.DeleteFunc(homes, func(e *schema.Element) bool { return e == nil }) {
		if e := first(c.FindAll(home.ID, schema.KindVerbatim, names[len(names)-1]), func(e *schema.Element) bool { return e.Verbatim().Class == class && e != user }); e != nil {
			return e
		}
	}
	return nil
}

// The token types that PostgreSQL's own configurations map: words to their language's stemmer, and the rest to simple.
var (
	asciiWords  = []string{"asciiword", "asciihword", "hword_asciipart"}
	otherWords  = []string{"word", "hword", "hword_part"}
	plainTokens = []string{"email", "url", "url_path", "host", "file", "version", "sfloat", "float", "int", "uint", "numword", "hword_numpart", "numhword"}
)

func builtinMappings(language string) map[string]string {
	mappings, stemmer := map[string]string{"parser": "default"}, language+"_stem"
	if language == "simple" {
		stemmer = language
	}
	for _, token := range plainTokens {
		mappings[token] = "simple"
	}
	for _, token := range slices.Concat(asciiWords, otherWords) {
		mappings[token] = stemmer
		if slices.Contains(asciiWords, token) && (language == "russian" || language == "hindi") {
			mappings[token] = "english_stem"
		}
	}
	return mappings
}

// searchMappings gives a text search configuration's parser, and each token type's dictionaries; nil where they cannot be known.
func searchMappings(c *schema.Catalog, e *schema.Element) (mappings map[string]string) {
	// PostgreSQL's own, an extension's and those in public are written with and without their schema.
	format := func(names []string) string {
		return strings.TrimPrefix(strings.TrimPrefix(strings.Join(names, "."), "pg_catalog."), "public.")
	}
	for stmt := range syntax.Statements(pgsql.Render(c, e.Verbatim().Statement)) {
		ts := syntax.Tokenize(stmt.Text)
		if options := definitionOptions(ts); ts.Get(0).Is("create") {
			mappings = map[string]string{"parser": format(options["parser"])}
			if from := options["copy"]; from != nil {
				if original := findVerbatim(c, e, e.Verbatim().Class, from); original != nil && original.Rank < e.Rank {
					mappings = searchMappings(c, original)
				} else if strings.Contains(format(from), ".") {
					return nil
				} else {
					mappings = builtinMappings(format(from))
				}
			}
		} else if at := ts.Find(0, "mapping"); at >= 0 && mappings != nil {
			alterMapping(mappings, ts, at, format)
		}
	}
	return mappings
}

// alterMapping applies an ADD, ALTER or DROP MAPPING, whose second word is at a token.
func alterMapping(mappings map[string]string, ts syntax.Tokens, at int, format func([]string) string) {
	list := func(from int) (items []string) {
		for _, item := range ts.Items(from, ts.Until(from, "with", "replace")) {
			items = append(items, format(ts.Names(item[0])))
		}
		return items
	}
	tokens := slices.DeleteFunc(slices.Collect(maps.Keys(mappings)), func(token string) bool { return token == "parser" })
	if listed := ts.Find(at, "for"); listed >= 0 {
		tokens = list(listed + 1)
	}
	replace, with := ts.Find(at, "replace"), ts.Find(at, "with")
	for _, token := range tokens {
		switch {
		case with < 0:
			delete(mappings, token)
		case replace < 0:
			mappings[token] = strings.Join(list(with+1), ",")
		case mappings[token] != "":
			dictionaries := strings.Split(mappings[token], ",")
			for i, dictionary := range dictionaries {
				if dictionary == list(replace + 1)[0] {
					dictionaries[i] = list(with + 1)[0]
				}
			}
			mappings[token] = strings.Join(dictionaries, ",")
		}
	}
}

// collationSettings gives a collation's provider, locales and rules in one spelling; nil where they cannot be known.
func collationSettings(c *schema.Catalog, e *schema.Element) map[string]string {
	var ts syntax.Tokens
	for stmt := range syntax.Statements(pgsql.Render(c, e.Verbatim().Statement)) {
		ts = syntax.Tokenize(stmt.Text)
		break
	}
	options := definitionOptions(ts)
	if at := ts.Find(0, "from"); at >= 0 {
		options["from"] = ts.Names(at + 1)
	}
	settings := map[string]string{"provider": "libc", "deterministic": "true"}
	for name, value := range options {
		settings[name] = value[len(value)-1]
	}
	if from := options["from"]; from != nil {
		if original := findVerbatim(c, e, "COLLATION", from); original != nil && original.Rank < e.Rank {
			return collationSettings(c, original)
		}
		locale, isICU := strings.CutSuffix(settings["from"], "-x-icu")
		if isICU {
			settings["provider"] = "icu"
		} else if locale != "C" && locale != "POSIX" && !strings.Contains(locale, ".") {
			return nil
		}
		settings["locale"] = locale
	}
	if locale, given := settings["locale"]; given {
		settings["lc_collate"], settings["lc_ctype"] = locale, locale
	}
	settings["provider"] = strings.ToLower(settings["provider"])
	if settings["provider"] == "icu" {
		settings["lc_collate"], settings["lc_ctype"] = languageTag(settings["lc_collate"]), ""
	}
	if slices.Contains([]string{"false", "off", "no", "0"}, strings.ToLower(settings["deterministic"])) {
		settings["deterministic"] = "false"
	} else {
		settings["deterministic"] = "true"
	}
	maps.DeleteFunc(settings, func(name, _ string) bool { return name == "from" || name == "locale" || name == "version" })
	return settings
}

// icuWords are ICU's older names for collation keywords and their values, with those of BCP 47.
var icuWords = map[string]string{
	"collation": "co", "colalternate": "ka", "colbackwards": "kb", "colcaselevel": "kc", "colcasefirst": "kf", "colhiraganaquaternary": "kh",
	"colnormalization": "kk", "colnumeric": "kn", "colreorder": "kr", "colstrength": "ks", "maxvariable": "kv",
	"yes": "true", "no": "false", "non-ignorable": "noignore",
	"primary": "level1", "secondary": "level2", "tertiary": "level3", "quaternary": "level4", "identical": "identic",
	"phonebook": "phonebk", "traditional": "trad", "dictionary": "dict", "gb2312han": "gb2312",
}

// languageTag formats an ICU locale in one way. From PostgreSQL 16 a server stores `@colNumeric=yes` as `und-u-kn`.
func languageTag(locale string) string {
	base, older, _ := strings.Cut(strings.ToLower(locale), "@")
	base, _, _ = strings.Cut(strings.ReplaceAll(base, "_", "-"), ".")
	base, extension, _ := strings.Cut(base, "-u-")
	if base == "" || base == "root" {
		base = "und"
	}
	keywords, key := map[string]string{}, ""
	for word := range strings.SplitSeq(extension, "-") {
		if len(word) == 2 {
			key, keywords[word] = word, ""
		} else if word != "" {
			keywords[key] = strings.TrimPrefix(keywords[key]+"-"+word, "-")
		}
	}
	modern := func(word string) string {
		if short, known := icuWords[strings.TrimSpace(word)]; known {
			return short
		}
		return strings.TrimSpace(word)
	}
	for setting := range strings.SplitSeq(older, ";") {
		if name, value, found := strings.Cut(setting, "="); found {
			keywords[modern(name)] = modern(value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(keywords)) {
		base += " " + key + "=" + strings.TrimSuffix(keywords[key], "true")
	}
	return base
}

// isFiledAnywhere reports whether a verbatim element belongs to no schema, so that any log may hold it.
func isFiledAnywhere(e *schema.Element) bool {
	return e.IsGlobal() || e.IsMemberSetting() || e.IsOutwardKey() || isRule(e)
}

func isRule(e *schema.Element) bool {
	return e.Kind == schema.KindVerbatim && e.Verbatim().Class == "RULE"
}

// namesOtherSchema reports whether two pieces of SQL take something of one name from different schemas. A canonical form
// leaves out the schema of an operator, and of a type or function that no log holds, since a search path may supply it.
func (m *comparison) namesOtherSchema(ours, theirs schema.SQL) bool {
	own := homesIn(m.log.Catalog, ours)
	if len(own) == 0 {
		return false
	}
	for name, homes := range homesIn(m.source.Catalog, theirs) {
		// One side may leave to the search path what the other writes out, so only as many mentions are compared one by one.
		paired := func(ours, theirs schema.ID) bool { return m.sameID(ours, theirs) || !m.log.paired(ours) }
		if len(own[name]) == len(homes) && !slices.EqualFunc(own[name], homes, paired) {
			return true
		}
		if len(own[name]) > 0 && !slices.ContainsFunc(own[name], func(id schema.ID) bool {
			return slices.ContainsFunc(homes, func(home schema.ID) bool { return paired(id, home) })
		}) {
			return true
		}
	}
	return false
}

// homesIn gives, for each name that some SQL qualifies and binds to no element, the schemas that it is taken from.
// An operator that a log holds, and that is not qualified, counts under the schema that it was found in.
func homesIn(c *schema.Catalog, sql schema.SQL) (homes map[string][]schema.ID) {
	add := func(name string, home schema.ID) {
		if homes == nil {
			homes = map[string][]schema.ID{}
		}
		homes[name] = append(homes[name], home)
	}
	var operators []*schema.Element
	for _, ref := range sql.Refs {
		switch e := c.Get(ref.Target); {
		case e == nil:
		case e.Kind == schema.KindSchema && strings.HasPrefix(sql.Text[ref.At+ref.Len:], "."):
			add(syntax.FirstName(sql.Text[ref.At+ref.Len+1:]), e.ID)
		case e.Kind == schema.KindVerbatim && e.Verbatim().Class == "OPERATOR":
			operators = append(operators, e)
		}
	}
	for _, e := range operators {
		if homes[e.Name] == nil && !slices.ContainsFunc(operators, func(other *schema.Element) bool { return other.Name == e.Name && other.Parent != e.Parent }) {
			add(e.Name, e.Parent)
		}
	}
	return homes
}

// sinceReplaced returns a verbatim element's statements from the last CREATE OR REPLACE on, since that overrides those before.
func sinceReplaced(e *schema.Element) schema.SQL {
	sql, start := e.Verbatim().Statement, 0
	if e.Verbatim().Class != "AGGREGATE" {
		return sql
	}
	for stmt := range syntax.Statements(sql.Text) {
		if syntax.Tokenize(stmt.Text).Match(0, "create", "or", "replace") {
			start = stmt.At
		}
	}
	if start == 0 {
		return sql
	}
	rest := schema.SQL{Text: sql.Text[start:]}
	for _, ref := range sql.Refs {
		if ref.At >= start {
			ref.At -= start
			rest.Refs = append(rest.Refs, ref)
		}
	}
	return rest
}
