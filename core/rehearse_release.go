package core

import (
	"path/filepath"
	"strings"

	"example.com/retrofit/core/code"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/project/git"
	"example.com/retrofit/core/schema"
)

// DefaultRelease names a release that is only rehearsed or previewed.
const DefaultRelease = "next"

// rehearsedRelease returns what a rehearsal needs beside expand and its reverse. With the phase Expand, it ends before contract.
func (d *Draft) rehearsedRelease(h *history.History, window emit.Window, options MigrateOptions) (*rehearse.Release, error) {
	r, err := d.split(h, window, options)
	if err != nil {
		return nil, err
	}
	plan := &rehearse.Release{Probes: r.Probes()}
	if options.Phase == Contract {
		plan.Contract, err = d.migratePhase(h, window, options)
		if err != nil {
			return nil, err
		}
	}
	queries, err := d.Queries()
	if err != nil {
		return nil, err
	}
	var oldPath, newPath []string
	for _, name := range pgsql.CallerPath(h.Catalog, queries.Home, schema.Public) {
		oldPath, newPath = append(oldPath, pgsql.Ident(name)), append(newPath, pgsql.Ident(name+"_"+r.Name), pgsql.Ident(name))
	}
	plan.OldPath, plan.NewPath = strings.Join(oldPath, ", "), strings.Join(newPath, ", ")
	add := func(path, text string, isNew bool) {
		for _, bounds := range pgsql.SplitQueries(text) {
			place := code.LineAt(text, bounds[0])
			place.File = path
			plan.Queries = append(plan.Queries, r.Query(place.String(), text[bounds[0]:bounds[1]], isNew))
		}
	}
	for _, file := range queries.Files {
		if options.Since != "" {
			old, _ := git.File(filepath.Join(d.Root(), file.Path)).Show(options.Since) // a new file had no statements
			add(file.Path, strings.TrimPrefix(string(old), "\ufeff"), false)
		}
		add(file.Path, file.Text, true)
	}
	return plan, nil
}
