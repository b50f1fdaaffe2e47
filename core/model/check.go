package model

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
)

// Problems lists what is wrong with the models on any target, beyond what NewSet refuses.
func (s *Set) Problems() (problems []*diag.Refusal) {
	origins := map[Name]*Model{}
	for _, m := range s.Models {
		if refusal := m.CheckOrigins(); refusal != nil {
			problems = append(problems, refusal)
		}
		for _, origin := range m.DeclaredOrigins(Target{}) {
			if other := origins[origin]; other != nil && other != m {
				problems = append(problems, RefuseSharedOrigin(m, other, strings.TrimPrefix(origin.String(), ".")))
			}
			if origin != m.In(Target{}) {
				origins[origin] = m
			}
		}
		if refusal := m.CheckNamedColumns((*Model).KnownColumns); refusal != nil {
			problems = append(problems, refusal)
		}
	}
	return problems
}

// KnownColumns names the columns of the model's query, or is nil where its text does not tell them all.
func (m *Model) KnownColumns() []string {
	if columns := m.Columns(); columns.Complete() && !slices.Contains(columns.Names(), "") {
		return columns.Names()
	}
	return nil
}

// RefuseSharedOrigin is the refusal of two models that would each take one relation's rows.
func RefuseSharedOrigin(m, other *Model, origin string) *diag.Refusal {
	return diag.Refuse(SharedOrigin, "%s and %s both migrate from %s, whose rows can be the history of only one", other.Name, m.Name, origin).
		At(m.Place("migrate_from")).WithHint("remove it from the migrate_from of one of them")
}

// CheckOrigins refuses a migrate_from that names no other relation than the model's own.
func (m *Model) CheckOrigins() *diag.Refusal {
	if !slices.Equal(m.MigrateFrom, []Name{{Name: m.Name}}) {
		return nil
	}
	return diag.Refuse(BadHeader, "migrate_from names %s itself", m.Name).At(m.Place("migrate_from")).
		WithHint("name the model's old name, or its old schema as in migrate_from SCHEMA.%s", m.Name)
}

// CheckNamedColumns refuses a header that names a column which the query does not select. columnsOf gives
// the columns of a model's query, or nil where they are not known.
func (m *Model) CheckNamedColumns(columnsOf func(*Model) []string) *diag.Refusal {
	check := func(of *Model, key string, place func() diag.Place, names ...string) *diag.Refusal {
		columns := columnsOf(of)
		for _, name := range names {
			added := key == "audits" && of.Kind == Snapshot && (name == ValidFrom || name == ValidTo)
			if name == "" || columns == nil || added || slices.Contains(columns, name) {
				continue
			}
			whose := "the query"
			if of != m {
				whose = of.Name
			}
			return diag.Refuse(BadHeader, "%s names %s, which %s does not select", key, name, whose).At(place()).
				WithHint("its columns are %s", strings.Join(columns, ", "))
		}
		return nil
	}
	for _, key := range m.columnKeys() {
		if refusal := check(m, key.name, func() diag.Place { return m.Place(key.name) }, key.columns...); refusal != nil {
			return refusal
		}
	}
	for i, audit := range m.Audits {
		place := func() diag.Place { return m.AuditPlace(i) }
		refusal := check(m, "audits", place, audit.Columns...)
		if refusal == nil && audit.Kind == References {
			refusal = check(m.Audited[audit.Model], "audits", place, audit.ModelColumn)
		}
		if refusal != nil {
			return refusal
		}
	}
	return nil
}

// columnKey is a header key whose values are columns of the query.
type columnKey struct {
	name    string
	columns []string
}

func (c *Config) columnKeys() []columnKey {
	return []columnKey{{"unique_key", c.UniqueKey}, {"cursor", []string{c.Cursor}}, {"updated_at", []string{c.UpdatedAt}}, {"check_columns", c.CheckColumns}}
}
