package core

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/parallel"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/code"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/git"
	"example.com/retrofit/core/project/store"
	"example.com/retrofit/core/schema"
)

// NoQueries is the code for a pattern of [project] queries that matches no file, or for a project that has none.
const NoQueries diag.Code = "queries-not-found"

// Queries reads the application's SQL files, as the decisions leave them.
func (d *Draft) Queries() (code.Queries, error) {
	queries := code.Queries{Home: cmp.Or(d.config.DefaultSchema, schema.Public)}
	var paths []string
	for _, pattern := range d.config.Project.Queries {
		found, err := doublestar.Glob(os.DirFS(d.Root()), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
		if err != nil {
			return queries, diag.Refuse(text.Unreadable, "cannot list the queries %s: %v", pattern, err).WithHint("check that you may read those folders")
		}
		if len(found) == 0 {
			return queries, diag.Refuse(NoQueries, "no file matches the queries pattern %q", pattern).At(diag.Place{File: project.File}).
				WithHint("a pattern starts at the folder of %s, and ** matches any number of folders", project.File)
		}
		paths = append(paths, found...)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		queries.Files = append(queries.Files, code.File{Path: path})
	}
	parallel.Split(queries.Files, func(part []code.File) {
		for i := range part {
			part[i].Text, _ = d.files.Read(part[i].Path) // the error is kept for below
		}
	})
	for _, file := range queries.Files {
		if _, err := d.files.Read(file.Path); err != nil {
			return queries, err
		}
	}
	return queries, nil
}

func queryRefusal(found code.Finding) *diag.Refusal {
	if found.Unbound {
		return diag.Refuse(code.QueryUnbound, "this query may use %s, in a place that cannot be bound", found.Break).At(found.Place).WithHint("if it does, change it by hand")
	}
	refusal := diag.Refuse(code.BreaksQuery, "this query uses %s", found.Break).At(found.Place)
	if found.Repairable {
		return refusal.WithHint("to rewrite it and keep its output names: retrofit query rewrite")
	}
	return refusal.WithHint("change the query by hand")
}

// queriesShown bounds the queries that one command warns of one by one.
const queriesShown = 10

// queryWarnings names the queries that the ops after an earlier history break.
func (d *Draft) queryWarnings(before *history.History) (warnings []diag.Advisory) {
	h := d.History()
	added := h.Entries[len(before.Entries):]
	if len(d.config.Project.Queries) == 0 || !code.ChangesNames(added) {
		return nil
	}
	queries, err := d.Queries()
	if err != nil {
		return []diag.Advisory{tail.Warning(diag.From(err))}
	}
	return warningsOf(queries.After(code.Between(before.Catalog, h.Catalog, added)))
}

// revisedQueryWarnings names the queries that an edit of the tail breaks. query rewrite cannot repair them, since the log forgets their names.
func (d *Draft) revisedQueryWarnings(delta *code.Delta) []diag.Advisory {
	if len(d.config.Project.Queries) == 0 {
		return nil
	}
	queries, err := d.Queries()
	if err != nil {
		return []diag.Advisory{tail.Warning(diag.From(err))}
	}
	warnings := warningsOf(queries.After(delta))
	for i, warning := range warnings {
		if warning.Code == code.BreaksQuery {
			warnings[i] = warning.WithHint("change it by hand, or take back the earlier rewrite with git and run retrofit query rewrite")
		}
	}
	return warnings
}

func warningsOf(reports []code.Report) (warnings []diag.Advisory) {
	var more []string
	for _, report := range reports {
		for _, found := range report.Findings {
			if len(warnings) < queriesShown {
				warnings = append(warnings, tail.Warning(queryRefusal(found)))
			} else {
				more = append(more, found.Place.String())
			}
		}
	}
	if more != nil {
		warnings = append(warnings, diag.Warn(code.BreaksQuery, "and %d more: %s", len(more), text.Some(more)))
	}
	return warnings
}

// ValidateQueries counts the application's SQL files, and lists the queries that name something which the head no longer has.
// It warns of those that name something which the history never had.
func (d *Draft) ValidateQueries() (files int, problems []*diag.Refusal, warnings []diag.Advisory) {
	if len(d.config.Project.Queries) == 0 {
		return 0, nil, nil
	}
	h, err := d.SelectAll().ValidHistory()
	if err != nil {
		return 0, nil, nil // Validate reports it
	}
	queries, err := d.Queries()
	if err != nil {
		return 0, []*diag.Refusal{diag.From(err)}, nil
	}
	finder := code.NewFinder(h)
	for _, report := range queries.Broken(finder, nil) {
		for _, found := range report.Findings {
			if !found.Unbound {
				problems = append(problems, queryRefusal(found))
			}
		}
	}
	return len(queries.Files), problems, warningsOf(queries.Unknown(finder))
}

// RewriteQueries gives the application's SQL files the names that renames have brought, and keeps their output names.
// since is a git revision at which the queries were right. With none it is HEAD, if the logs there are the start of these.
func (d *Draft) RewriteQueries(since string) (*Draft, error) {
	command := []string{"query", "rewrite"}
	if since != "" {
		command = append(command, "--since", since)
	}
	return d.Decide(Decision{Command: command, Apply: func(e *Edit) error {
		if len(e.config.Project.Queries) == 0 {
			return diag.Refuse(NoQueries, "%s names no query files", project.File).WithHint(`add queries = ["db/queries/**/*.sql"] under [project]`)
		}
		reports, err := e.SelectAll().brokenQueries(since)
		if err != nil {
			return err
		}
		var edits []store.Edit
		for i, report := range reports {
			if report.Rewritten != report.Text {
				edits = append(edits, store.Edit{Path: report.Path, Text: e.byteOrderMark(report.Path) + report.Rewritten})
			}
			reports[i].Findings = slices.DeleteFunc(report.Findings, func(found code.Finding) bool { return found.Repairable })
		}
		e.SetFiles(edits...) // which makes e.Draft a copy of its own
		e.advisories = slices.DeleteFunc(slices.Clone(e.advisories), func(a diag.Advisory) bool { return a.Code == code.BreaksQuery || a.Code == code.QueryUnbound })
		e.Advise(warningsOf(reports)...)
		return nil
	}})
}

func (d *Draft) brokenQueries(since string) ([]code.Report, error) {
	h, err := d.ValidHistory()
	if err != nil {
		return nil, err
	}
	queries, err := d.Queries()
	if err != nil {
		return nil, err
	}
	revision := cmp.Or(since, "HEAD")
	ordered, window, err := d.Window(Bounds{Since: revision})
	if err != nil && since != "" {
		return nil, err
	}
	var past *code.Past
	if err == nil && len(window) > 0 {
		past = d.pastQueries(queries, revision, code.Between(ordered.CursorAt(window[0]).Seek(window[0]), h.Catalog, ordered.Entries[window[0]:]))
	}
	return queries.Broken(code.NewFinder(h), past), nil
}

// pastQueries reads query files as a git revision has them.
func (d *Draft) pastQueries(queries code.Queries, revision string, delta *code.Delta) *code.Past {
	read := func(path string) string {
		old, _ := git.File(filepath.Join(d.Root(), path)).Show(revision) // a new file had no statements
		return string(old)
	}
	search := func(like, line string) (files []code.File) {
		root, _ := filepath.EvalSymlinks(d.Root()) // git gives real paths
		for _, file := range git.File(filepath.Join(d.Root(), like)).Search(revision, []string{filepath.Ext(like)}, []string{line}) {
			path, _ := filepath.Rel(root, string(file))
			isQueries := slices.ContainsFunc(queries.Files, func(other code.File) bool { return other.Path == path })
			// A file that is still there and holds no queries, such as a migration, is not where one came from.
			if _, err := os.Stat(string(file)); err != nil || isQueries {
				files = append(files, code.File{Path: path, Text: read(path)})
			}
		}
		return files
	}
	return &code.Past{Delta: delta, Read: read, Search: search}
}

// byteOrderMark returns the one that a UTF-8 file starts with, which reading it leaves out.
func (d *Draft) byteOrderMark(path string) string {
	const mark = "\ufeff"
	if raw, _ := os.ReadFile(filepath.Join(d.Root(), path)); bytes.HasPrefix(raw, []byte(mark)) {
		return mark
	}
	return ""
}

// LeftQueriesBroken reports whether a rewrite has left a query that it cannot repair.
func (d *Draft) LeftQueriesBroken() bool {
	return slices.ContainsFunc(d.advisories, func(a diag.Advisory) bool { return a.Code == code.BreaksQuery })
}
