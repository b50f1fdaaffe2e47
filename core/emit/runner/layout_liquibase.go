package runner

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

var (
	liquibaseMark = text.Pattern(`(?i)^--\s*liquibase\s*formatted`)
	// liquibaseLine matches a line that is for Liquibase, with its keyword and the rest.
	liquibaseLine = text.Pattern(`(?i)^\s*--\s*(changeset|rollback|property|preconditions|precondition-[\w-]+|comment|validCheckSum|ignoreLines|includeAll|include)(?:[\s:]\s*(.*?))?\s*$`)
	// liquibaseDirective matches those of them that decide what runs.
	liquibaseDirective = text.Pattern(`(?i)^--\s*(changeset|property|preconditions?|ignoreLines)\b`)
	liquibaseAttribute = text.Pattern(`(\w+):\s?("[^"]*"|\S*)`)
	liquibaseCheck     = text.Pattern(`^(?:expectedResult:)?(\w+|'[^']+'|"[^"]+") (.*?);?$`)
	liquibaseRollback  = text.Pattern(`(?ims)^\s*?/\*\s*liquibase\s*rollback\s*$.*?\*/`)
)

func attributes(line string) map[string]string {
	found := map[string]string{}
	for _, match := range liquibaseAttribute().FindAllStringSubmatch(line, -1) {
		found[strings.ToLower(match[1])] = strings.Trim(match[2], `"`)
	}
	return found
}

// runsHere reports whether Liquibase runs something with these attributes on PostgreSQL, with no context given.
func runsHere(given map[string]string) bool {
	databases := strings.Split(strings.ToLower(strings.Join(strings.Fields(cmp.Or(given["dbms"], "all")), "")), ",")
	onlyExcludes := !slices.ContainsFunc(databases, func(name string) bool { return !strings.HasPrefix(name, "!") })
	fits := onlyExcludes || slices.Contains(databases, "postgresql") || slices.Contains(databases, "all")
	return fits && !slices.Contains(databases, "!postgresql") && given["ignore"] != "true" &&
		!strings.HasPrefix(cmp.Or(given["contextfilter"], given["context"]), "@")
}

// changeset is one changeset of a formatted SQL file.
type changeset struct {
	attributes map[string]string
	lineWriter
	// conditions are its preconditions. With skips set, it does not run unless they all hold.
	conditions []string
	skips      bool
}

func (c *changeset) text() string {
	sql := c.sql.String()
	if c.attributes == nil || !runsHere(c.attributes) {
		return strings.Repeat("\n", strings.Count(sql, "\n"))
	}
	if c.attributes["stripcomments"] != "false" {
		sql = withoutCommentsInBodies(sql)
	}
	if delimiter := strings.NewReplacer(`\n`, "", `\s*`, "", `\`, "").Replace(c.attributes["enddelimiter"]); delimiter != "" {
		sql = withSemicolons(sql+"\n", delimiter+"\n")
		sql = strings.TrimSuffix(sql, "\n")
	}
	if len(c.conditions) > 0 && c.skips {
		sql = "DO " + syntax.Dollar(" BEGIN IF "+strings.Join(c.conditions, " AND ")+" THEN "+terminated(sql)+" END IF; END ")
	}
	return terminated(sql)
}

// terminated ends SQL with a semicolon, without a further line.
func terminated(sql string) string {
	if ts := syntax.Tokenize(sql); ts.Len() == 0 || ts.Get(ts.Len()-1).Is(";") {
		return sql + "\r"
	}
	return sql + endStatement
}

// withoutCommentsInBodies removes the comments between dollar quotes, as Liquibase does, since it does not recognize those quotes.
func withoutCommentsInBodies(sql string) string {
	var out strings.Builder
	done := 0
	var strip func(from, to int, inBody bool)
	strip = func(from, to int, inBody bool) {
		for t := range syntax.Scan(sql[from:to]) {
			if t.Kind == syntax.StringToken && t.Text[0] == '$' {
				tag := strings.Index(t.Text[1:], "$") + 2
				strip(from+t.At+tag, from+t.End()-tag, true)
			} else if t.Kind == syntax.CommentToken && inBody {
				out.WriteString(sql[done : from+t.At])
				done = from + t.End()
			}
		}
	}
	strip(0, len(sql), false)
	return out.String() + sql[done:]
}

// liquibaseUp reads a formatted SQL file. Any other file is one changeset.
func liquibaseUp(s *script) error {
	if s.folder.hasComment(s.file, liquibaseMark) {
		if err := s.keepChangesets(); err != nil {
			return err
		}
	}
	values := s.folder.properties.folded()
	maps.Copy(values, s.folder.options.Vars.folded())
	return s.fillEverywhere(values)
}

func (s *script) keepChangesets() error {
	var up strings.Builder
	current, ignored, number := &changeset{}, 0, 0
	source := liquibaseRollback().ReplaceAllStringFunc(s.Text, func(block string) string { return strings.Repeat("\n", strings.Count(block, "\n")) })
	for line := range strings.Lines(source) {
		number++
		match := append(liquibaseLine().FindStringSubmatch(strings.TrimRight(line, "\n")), "", "", "")
		keyword, rest := strings.ToLower(match[1]), match[2]
		switch {
		case keyword == "ignorelines":
			ignored, _ = strconv.Atoi(strings.Replace(rest, "start", "-1", 1)) // end gives 0
		case ignored != 0:
			ignored--
		case keyword == "":
			current.keep(line)
			continue
		case keyword == "changeset":
			if current.attributes == nil {
				s.warnOfPreamble(current.sql.String())
			}
			up.WriteString(current.text())
			s.CommitLines = append(s.CommitLines, number)
			_, afterID, _ := strings.Cut(rest, " ")
			current = &changeset{attributes: attributes(afterID)}
			if current.attributes["runorder"] != "" {
				warning := diag.Warn(LayoutRead, "the changeset is read where it stands, since Liquibase does not take runOrder from formatted SQL")
				warning.Place = diag.Place{File: s.Name, Line: number}
				s.folder.advisories = append(s.folder.advisories, warning.WithHint("move it to where it is meant to run"))
			}
		case keyword == "property":
			s.folder.defineProperty(attributes(rest))
		default:
			if why := current.take(keyword, rest); why != "" {
				return diag.Refuse(BadFolder, "%s", why).At(diag.Place{File: s.Name, Line: number, Text: strings.TrimSpace(line)}).
					WithHint("import the database that the changelog built, by its URL or from its pg_dump")
			}
		}
		current.skip()
	}
	if current.attributes == nil && syntax.Tokenize(current.sql.String()).Len() > 0 {
		return diag.Refuse(BadFolder, "%s has SQL and no changeset", s.Name).WithHint("put a line such as --changeset author:1 before it")
	}
	s.Text = up.String() + current.text()
	return nil
}

// take applies one of Liquibase's directives, or says why it cannot.
func (c *changeset) take(keyword, rest string) (why string) {
	given := attributes(rest)
	switch keyword {
	case "preconditions":
		c.skips = slices.Contains([]string{"MARK_RAN", "CONTINUE"}, strings.ToUpper(given["onfail"]))
	case "precondition-sql-check":
		match := liquibaseCheck().FindStringSubmatch(rest)
		if match == nil {
			return "the precondition has no expected result and query"
		}
		c.conditions = append(c.conditions, "("+match[2]+") = "+pgsql.Literal(strings.Trim(match[1], `'"`)))
	case "precondition-table-exists", "precondition-view-exists":
		name := strings.TrimPrefix(given["schema"]+"."+given["table"]+given["view"], ".")
		c.conditions = append(c.conditions, "to_regclass("+pgsql.Literal(name)+") IS NOT NULL")
	case "include", "includeall":
		if given["file"]+given["path"] != "" {
			return "a formatted SQL file includes others, which import does not follow"
		}
	default:
		if strings.HasPrefix(keyword, "precondition-") && c.skips {
			return "the changeset is skipped on a precondition that import cannot answer"
		}
	}
	return ""
}

// defineProperty keeps the first value that a property is given.
func (f *folder) defineProperty(given map[string]string) {
	if f.properties == nil {
		f.properties = Vars{}
	}
	if _, defined := f.properties[given["name"]]; !defined && runsHere(given) {
		f.properties[given["name"]] = given["value"]
	}
}
