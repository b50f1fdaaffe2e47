package ingest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/text"
)

// reader gathers sources. Relative names start from dir.
type reader struct {
	dir     string
	sources []Source
}

func (r *reader) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.dir, name)
}

// file adds a file. including lists the files that include it, if any do.
func (r *reader) file(name string, including []string) error {
	content, err := text.ReadAs(name, r.path(name))
	if err != nil {
		return err
	}
	return r.add(Source{Name: name, Text: content, Continues: including != nil}, including)
}

var includeCommands = []string{`\i`, `\include`, `\ir`, `\include_relative`}

// add adds the up part of a source, cut into pieces around the files that it includes with psql's \i and \ir.
func (r *reader) add(source Source, including []string) error {
	source.Text = upPart(pgsql.WithLineFeeds(source.Text))
	if err := refuseSubstitutions(source); err != nil {
		return err
	}
	if !strings.Contains(source.Text, `\i`) {
		r.sources = append(r.sources, source)
		return nil
	}
	whole, done := source.Text, 0
	including = append(slices.Clip(including), r.path(source.Name))
	stmts, _ := pgsql.Split(whole) // the import reports a fault, in its turn
	piece := func(end int) {
		source.Text = strings.Repeat("\n", strings.Count(whole[:done], "\n")) + whole[done:end]
		r.sources, source.Continues = append(r.sources, source), true
	}
	for _, stmt := range stmts {
		command, name, _ := strings.Cut(stmt.Text, " ")
		if !stmt.Meta || !slices.Contains(includeCommands, command) {
			continue
		}
		piece(stmt.At)
		done = stmt.At + len(stmt.Text)
		name = r.included(strings.Trim(name, "'; \t"), source.Name, command == `\ir` || command == `\include_relative`)
		place := diag.Place{File: source.Name, Line: stmt.Line, Text: stmt.Text}
		if slices.Contains(including, r.path(name)) || len(including) > deepestInclude {
			return diag.Refuse(Unsupported, "%s includes itself", name).At(place).WithHint("remove this line")
		}
		if err := r.file(name, including); err != nil {
			return diag.From(err).At(place)
		}
	}
	piece(len(whole))
	return nil
}

// deepestInclude stops a circle that symbolic links hide.
const deepestInclude = 64

// included finds a file as psql does. Where \i finds nothing, it looks beside the including file too.
func (r *reader) included(name, from string, relative bool) string {
	if _, err := os.Stat(r.path(name)); filepath.IsAbs(name) || !relative && err == nil {
		return filepath.Clean(name)
	}
	return filepath.Join(filepath.Dir(from), name)
}
