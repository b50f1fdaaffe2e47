// Package model reads models: tables and views that a query defines. It knows their headers,
// references, order and fingerprints, and nothing of any database.
package model

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
)

// The codes of this package's refusals and advisories.
const (
	BadHeader     diag.Code = "model-bad-header"
	BadQuery      diag.Code = "model-bad-query"
	BadName       diag.Code = "model-bad-name"
	UnknownModel  diag.Code = "model-unknown"
	Cycle         diag.Code = "model-cycle"
	UnknownColumn diag.Code = "model-column-unknown"
	SharedOrigin  diag.Code = "M103"
)

// File is a model's file, by its slash-separated path from the project's root.
type File struct{ Path, Text string }

// Model is one parsed file. It does not change once its Set is made.
type Model struct {
	Name string
	Config
	// Upstream has the model of each __ref and of each table name that stands for one, in the query's order and with repeats.
	Upstream []*Model
	// Audited has the models that its references audits name, and Needs those and Upstream: all that is built before it.
	Audited map[string]*Model
	Needs   []*Model
	// Depth is the length of the longest chain of Needs that starts at this model.
	Depth int
	// Volatile names the columns that differ from one run of the query to the next.
	Volatile []string

	source source
	// saved is the file's text with its original line ends.
	saved  string
	header header
	query  *pgsql.ModelQuery
	traced func() pgsql.ModelTrace
	// namesModel is what the query was parsed with.
	namesModel pgsql.NamesModel
}

type source struct{ file, text string }

func (s source) place(offset int) diag.Place {
	start := strings.LastIndexByte(s.text[:offset], '\n') + 1
	line, _, _ := strings.Cut(s.text[start:], "\n")
	return diag.Place{File: s.file, Line: 1 + strings.Count(s.text[:start], "\n"), Text: strings.TrimRight(line, "\r")}
}

func parse(file File, namesModel pgsql.NamesModel) (*Model, error) {
	base := path.Base(file.Path)
	m := &Model{Name: strings.TrimSuffix(base, path.Ext(base)), source: source{file.Path, syntax.WithLineFeeds(file.Text)}, saved: file.Text, namesModel: namesModel}
	if refusal := checkName(m.Name); refusal != nil {
		return nil, refusal.At(diag.Place{File: file.Path})
	}
	var err error
	m.header, err = readHeader(m.source)
	if err != nil {
		return nil, err
	}
	m.Config, err = readConfig(m.source, m.header)
	if err != nil {
		return nil, err
	}
	var fault *pgsql.ModelFault
	m.query, fault = pgsql.ParseModelQuery(m.source.text[m.header.end:], namesModel)
	if fault != nil {
		return nil, diag.Refuse(BadQuery, "%s", fault.Message).At(m.QueryPlace(fault.Offset)).
			WithHint(`after its header a model is one query, which names other models as __ref("model") and tables as __source("schema.table")`)
	}
	return m, nil
}

func checkName(name string) *diag.Refusal {
	switch {
	case name == "" || len(name) > longestName:
		return diag.Refuse(BadName, "a model's name has 1 to %d bytes, and %q has %d", longestName, name, len(name)).WithHint("choose another name")
	case strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || strings.ContainsRune(`./\`, r) }):
		return diag.Refuse(BadName, "the model name %q holds a dot, a slash or a control character", name).
			WithHint("choose another name; the header's schema key sets a model's schema")
	case Internal(name):
		return diag.Refuse(BadName, "the name %q is reserved for the state of builds", name).WithHint("choose another name")
	}
	return nil
}

// File is the path of the model's file from the project's root.
func (m *Model) File() string { return m.source.file }

// Place is the line of a header key, or the header's first line where the key is not written.
func (m *Model) Place(key string) diag.Place {
	if e, ok := m.header.find(key); ok {
		return m.source.place(e.start)
	}
	return m.source.place(m.header.opened)
}

// In is the model's relation on a target.
func (m *Model) In(target Target) Name {
	return Name{cmp.Or(target.Map(m.Schema), target.Schema), m.Name}
}

// DeclaredOrigins are the relations that migrate_from names on a target, the newest first.
func (m *Model) DeclaredOrigins(target Target) []Name {
	origins := make([]Name, len(m.MigrateFrom))
	for i, origin := range m.MigrateFrom {
		origins[i] = Name{cmp.Or(target.Map(origin.Schema), m.In(target).Schema), origin.Name}
	}
	return origins
}

// Query is the model's query on a target, with each reference replaced by the relation that it is told to read.
func (m *Model) Query(target Target, relation func(upstream *Model) Name) string {
	return m.query.Render(func(i int) (schema, name string) {
		read := relation(m.Upstream[i])
		return read.Schema, read.Name
	}, target.Map)
}

// Columns are those of the model's query, as far as the models' texts tell.
func (m *Model) Columns() pgsql.ModelColumns { return m.traced().Columns }

// ColumnsOver are those of the model's query, given the columns of its upstream models' queries.
func (m *Model) ColumnsOver(of func(upstream *Model) pgsql.ModelColumns) pgsql.ModelColumns {
	return m.query.Trace(func(i int) pgsql.ModelColumns { return m.Upstream[i].relationColumns(of(m.Upstream[i])) }).Columns
}

// relationColumns adds a snapshot's valid_from and valid_to to the query's columns.
func (m *Model) relationColumns(query pgsql.ModelColumns) pgsql.ModelColumns {
	if m.Kind == Snapshot {
		return query.With(ValidFrom, ValidTo)
	}
	return query
}

// shape is the query's hash, or that of the query that a rename rewrote into this one.
func (m *Model) shape() string {
	if m.keeps.rewritten == m.query.Shape {
		return m.keeps.original
	}
	return m.query.Shape
}

// Fingerprint is equal for models with the same query and configuration. It leaves out the
// model's name and schema, which models it refers to, aliases, layout and storage settings.
func (m *Model) Fingerprint() string {
	return m.Config.fingerprint(m.shape(), func(column string) string { return column })
}

// FingerprintAs is the fingerprint that the model would have under another strategy, with other names for the header's columns.
func (m *Model) FingerprintAs(strategy Strategy, renamed map[string]string) string {
	other := m.Config
	other.Strategy = strategy
	return other.fingerprint(m.shape(), func(column string) string { return cmp.Or(renamed[column], column) })
}

// Outline is like Fingerprint, and leaves out the names of columns too.
func (m *Model) Outline() string {
	return m.Config.fingerprint(m.traced().Outline, func(column string) string {
		if column == "" {
			return ""
		}
		return m.Columns().Column(column).Lineage
	})
}

func (c *Config) fingerprint(shape string, column func(name string) string) string {
	set := func(names []string) string {
		columns := make([]string, len(names))
		for i, name := range names {
			columns[i] = column(name)
		}
		slices.Sort(columns)
		return digest(columns...)
	}
	return digest(shape, string(c.Kind), string(c.Strategy), set(c.UniqueKey), column(c.Cursor), column(c.UpdatedAt),
		set(c.CheckColumns), string(c.OnSchemaChange),
		fmt.Sprint(int64(c.Lookback.Time), c.Lookback.Number, c.InvalidateHardDeletes, c.Replay.Full, int64(c.Replay.Bound)))
}

// Version changes when the query does, or that of any upstream model. It covers no model's name,
// so no rename changes it.
func (m *Model) Version(of func(upstream *Model) string) string { return m.version(m.shape(), of) }

// BodyVersion is like Version, and leaves out the select list and the names of columns.
func (m *Model) BodyVersion(of func(upstream *Model) string) string {
	return m.version(m.traced().Body, of)
}

// BodyVersionOf is the BodyVersion of another trace of the query.
func (m *Model) BodyVersionOf(traced pgsql.ModelTrace, of func(upstream *Model) string) string {
	return m.version(traced.Body, of)
}

// TraceBefore traces the query as it was before some source columns were renamed. known keeps the traces made with these names.
func (m *Model) TraceBefore(former pgsql.FormerNames, known map[*Model]*pgsql.ModelTrace) *pgsql.ModelTrace {
	if known[m] == nil {
		traced := m.query.TraceBefore(former, func(i int) pgsql.ModelColumns {
			return m.Upstream[i].relationColumns(m.Upstream[i].TraceBefore(former, known).Columns)
		})
		known[m] = &traced
	}
	return known[m]
}

func (m *Model) version(shape string, of func(upstream *Model) string) string {
	parts := []string{shape}
	for _, upstream := range m.Upstream {
		parts = append(parts, of(upstream))
	}
	return digest(parts...)
}
