package code

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/parallel"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// File is one of an application's SQL files.
type File struct{ Path, Text string }

// Queries are an application's files, and the schema that comes first on its search path.
type Queries struct {
	Files []File
	Home  string
}

// Finding is a query that is broken, or that may be.
type Finding struct {
	diag.Place
	Break
	// Repairable says that a rewrite repairs it, and Unbound that it only mentions the name where that cannot be bound.
	Repairable, Unbound bool
}

// Report is what is wrong with one file, and its text once all that can be repaired is.
type Report struct {
	File
	Findings  []Finding
	Rewritten string
}

func (q Queries) bind(c *schema.Catalog, text string) *pgsql.Code {
	return pgsql.BindCode(c, pgsql.CodeSite{Path: pgsql.CallerPath(c, q.Home, schema.Public)}, text)
}

// check is given one statement of a file and its index there, and returns its new text. The offsets of what it finds are within the statement.
type check func(path string, index int, statement string) (string, []Finding)

// each runs a check on every statement, on all cores, and returns the files that have findings.
func (q Queries) each(concerns func(text string) bool, newCheck func() check) []Report {
	reports := make([]Report, len(q.Files))
	for i, file := range q.Files {
		reports[i].File = file
	}
	parallel.Split(reports, func(part []Report) {
		check := newCheck()
		for i := range part {
			if concerns(part[i].Text) {
				part[i].run(concerns, check)
			}
		}
	})
	return slices.DeleteFunc(reports, func(r Report) bool { return r.Findings == nil })
}

func (r *Report) run(concerns func(text string) bool, check check) {
	var out strings.Builder
	done := 0
	for index, bounds := range pgsql.SplitQueries(r.Text) {
		statement := r.Text[bounds[0]:bounds[1]]
		if !concerns(statement) {
			continue
		}
		text, findings := check(r.Path, index, statement)
		for _, finding := range findings {
			finding.Place = LineAt(r.Text, bounds[0]+min(finding.Break.At, len(statement)))
			finding.File = r.Path
			r.Findings = append(r.Findings, finding)
		}
		out.WriteString(r.Text[done:bounds[0]] + text)
		done = bounds[1]
	}
	r.Rewritten = out.String() + r.Text[done:]
}

// After checks queries that were written for the earlier catalog.
func (q Queries) After(d *Delta) []Report {
	return q.each(d.concerns, func() check {
		return func(_ string, _ int, statement string) (string, []Finding) { return d.query(q.bind(d.Then, statement)) }
	})
}

func (d *Delta) query(code *pgsql.Code) (string, []Finding) {
	var findings []Finding
	text, broken := d.follow(code)
	if broken != nil {
		return code.Text, []Finding{{Break: *broken}}
	}
	if text != code.Text {
		findings = append(findings, Finding{Break: d.firstChange(code, 0), Repairable: true})
	}
	for _, e := range d.changed {
		if at, found := code.Mention(e); found && !isPlainString(code.Text, at, e) {
			return text, append(findings, Finding{Break: d.describe(e.ID, at), Unbound: true})
		}
	}
	return text, findings
}

// isPlainString reports whether a column's name is mentioned in a string. A query runs no dynamic SQL, so that is data.
func isPlainString(text string, at int, e *schema.Element) bool {
	return e.Kind == schema.KindColumn && strings.Count(text[:at], "'")%2 == 1
}

// Broken checks queries that may have been written for any point of a history.
// since, if set, is a point at which some were written.
func (q Queries) Broken(f *Finder, since *Past) []Report {
	concerns := func(text string) bool { return f.words.anyIn(text) || since != nil && since.concerns(text) }
	return q.each(concerns, func() check {
		f := f.fork()
		return func(path string, index int, statement string) (string, []Finding) {
			if since != nil && since.concerns(statement) {
				then, head := q.bind(since.Then, statement), q.bind(f.Catalog, statement)
				if !lacksMore(then, head) {
					// A statement that fits both, as after a swap of two names, may have been rewritten already.
					text, findings := since.query(then)
					if findings != nil && (lacksMore(head, then) || q.wasThere(since, path, index)) {
						return text, findings
					}
				}
			}
			return q.explain(f, statement)
		}
	})
}

// lacksMore reports whether one binding of a text fails on a name that another resolves.
func lacksMore(code, other *pgsql.Code) bool {
	return slices.ContainsFunc(code.Unresolved, func(word pgsql.Word) bool { return count(other.Unresolved, word) == 0 })
}

func (q Queries) explain(f *Finder, statement string) (text string, findings []Finding) {
	text = statement
	f.explain(func(c *schema.Catalog) []pgsql.Word { return q.bind(c, statement).Unresolved }, func(d *Delta, causes []Cause) {
		text, findings = d.query(q.bind(d.Then, statement))
		if !slices.ContainsFunc(findings, func(found Finding) bool { return !found.Unbound }) {
			findings = append(findings, Finding{Break: causes[0].Break})
		}
	})
	return text, findings
}

// Unknown finds the queries with a name that neither the head nor any earlier point has, as after a rename that they followed is revised.
func (q Queries) Unknown(f *Finder) []Report {
	return q.each(func(string) bool { return true }, func() check {
		f := f.fork()
		return func(_ string, _ int, statement string) (string, []Finding) {
			words := q.bind(f.Catalog, statement).Unresolved
			at := slices.IndexFunc(words, func(word pgsql.Word) bool {
				// A word that is not in the text stands in for a macro, such as sqlc.embed.
				return word.Certain && pgsql.HasWord(statement, word.Text) && !q.mayCreate(word.Text)
			})
			if at < 0 {
				return statement, nil
			}
			if _, explained := q.explain(f, statement); explained != nil {
				return statement, nil
			}
			return statement, []Finding{{Break: Break{At: words[at].At, Element: pgsql.Ident(words[at].Text), Change: "does not exist"}}}
		}
	})
}

// mayCreate reports whether some query may make a table of a name, for others to read.
func (q Queries) mayCreate(name string) bool {
	return slices.ContainsFunc(q.Files, func(file File) bool {
		return pgsql.HasWord(file.Text, "create") && pgsql.HasWord(file.Text, name)
	})
}

// Naming returns the first place in each statement that names an element, by the name that it has at the head or by an earlier one.
func (q Queries) Naming(f *Finder, e *schema.Element) (places []diag.Place) {
	filter := pgsql.NewNameFilter(f.Catalog, e)
	mayName := func(text string) bool { return filter.Passes(text) || f.words.anyIn(text) }
	for _, report := range q.each(mayName, func() check {
		f := f.fork()
		return func(_ string, _ int, statement string) (string, []Finding) {
			bound := q.bind(f.Catalog, statement)
			at, found := bound.FirstUse(e.ID)
			if !found && bound.Unresolved != nil {
				f.explain(func(c *schema.Catalog) []pgsql.Word { return q.bind(c, statement).Unresolved }, func(d *Delta, _ []Cause) {
					at, found = q.bind(d.Then, statement).FirstUse(e.ID)
				})
			}
			if found {
				return statement, []Finding{{Break: Break{At: at}}}
			}
			return statement, nil
		}
	}) {
		for _, finding := range report.Findings {
			places = append(places, finding.Place)
		}
	}
	return places
}
