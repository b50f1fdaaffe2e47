package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

// include adds a file that others include, which including lists.
func (r *Reader) include(name string, from Source, including []string) error {
	content, err := text.ReadAs(name, r.path(name))
	if err != nil {
		return err
	}
	r.includedFiles = append(r.includedFiles, r.path(name))
	return r.add(Source{Name: name, Text: syntax.WithLineFeeds(content), Continues: true, Runner: from.Runner}, including)
}

var includeCommands = []string{`\i`, `\include`, `\ir`, `\include_relative`}

// add adds a source with psql's variables filled in, and cut into pieces around the files that it includes with \i and \ir.
func (r *Reader) add(source Source, including []string) error {
	whole := source.Text
	if len(r.Options.Vars)+len(r.variables) == 0 && !strings.Contains(whole, `\i`) && !strings.Contains(whole, `\set`) {
		r.Sources = append(r.Sources, source)
		return nil
	}
	including = append(slices.Clip(including), r.path(source.Name))
	var filled strings.Builder
	done := 0
	endPiece := func(end int) {
		source.Text = filled.String() + whole[done:end]
		r.Sources, source.Continues = append(r.Sources, source), true
		filled.Reset()
		filled.WriteString(strings.Repeat("\n", strings.Count(whole[:end], "\n")))
	}
	for stmt, err := range syntax.Statements(whole) {
		if err != nil {
			break // the import reports it, in its turn
		}
		place := diag.Place{File: source.Name, Line: stmt.Line, Text: stmt.Text}
		interpolated := r.interpolate(stmt.Text)
		command, name, _ := strings.Cut(strings.Replace(interpolated, "\t", " ", 1), " ")
		if !stmt.Meta || !slices.Contains(includeCommands, command) {
			r.follow(stmt)
			filled.WriteString(whole[done:stmt.At] + interpolated)
			done = stmt.At + len(stmt.Text)
			continue
		}
		endPiece(stmt.At)
		done = stmt.At + len(stmt.Text)
		name = r.included(strings.Trim(name, "'; \t"), source.Name, command == `\ir` || command == `\include_relative`)
		if slices.Contains(including, r.path(name)) || len(including) > deepestInclude {
			return diag.Refuse(Unsupported, "%s includes itself", name).At(place).WithHint("remove this line")
		}
		if r.Options.Excludes(name) {
			continue
		}
		if err := r.include(name, source, including); err != nil {
			return diag.From(err).At(place)
		}
	}
	endPiece(len(whole))
	return nil
}

// deepestInclude stops a cycle that symbolic links hide.
const deepestInclude = 64

// included finds a file as psql does. Where \i finds nothing, it looks beside the including file too.
func (r *Reader) included(name, from string, relative bool) string {
	if _, err := os.Stat(r.path(name)); filepath.IsAbs(name) || !relative && err == nil {
		return filepath.Clean(name)
	}
	return filepath.Join(filepath.Dir(from), name)
}

// Unsupported is the code for something that an import cannot follow.
const Unsupported diag.Code = "import-unsupported"
