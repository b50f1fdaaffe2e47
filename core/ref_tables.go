package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/schema"
)

// RefTable is one table that is declared reference data.
type RefTable struct {
	Schema string `json:"schema"`
	// Declared is the name in retrofit.toml; empty where the table's op declares it.
	Declared string `json:"declared,omitempty"`
	// Table is its name now; empty if there is no such table.
	Table string `json:"table,omitempty"`

	element *schema.Element
}

// RefTables lists the reference tables of the selected schemas. A declaration follows its table through renames.
func (d *Draft) RefTables() ([]RefTable, error) {
	selected, err := d.Selected()
	if err != nil {
		return nil, err
	}
	h := d.History()
	var tables []RefTable
	for _, s := range selected {
		root, first := h.Root(d.indexOf(s.Name)), len(tables)
		for _, name := range s.RefTables {
			table := h.Catalog.Find(root, schema.KindTable, name)
			if table == nil {
				if past := lastNamed(h, root, name); past != nil && past.Kind == schema.KindTable {
					table = h.Catalog.Get(past.ID)
				}
			}
			tables = append(tables, RefTable{Schema: s.Name, Declared: name, element: table})
		}
		for _, table := range h.Catalog.Children(root, schema.KindTable) {
			if table.Table().ReferenceData && !slices.ContainsFunc(tables[first:], func(t RefTable) bool { return t.element == table }) {
				tables = append(tables, RefTable{Schema: s.Name, element: table})
			}
		}
	}
	for i, t := range tables {
		if t.element != nil {
			tables[i].Table = t.element.Name
		}
	}
	return tables, nil
}

// isRef reports which tables are reference tables, in the draft's catalog or in one that an import is still adding to.
func (d *Draft) isRef() func(*schema.Catalog, *schema.Element) bool {
	declared := map[schema.ID]bool{}
	tables, _ := d.SelectAll().RefTables() // a project with no schemas has none
	for _, t := range tables {
		if t.element != nil {
			declared[t.element.ID] = true
		}
	}
	return func(c *schema.Catalog, table *schema.Element) bool {
		if table.Kind == schema.KindTable && !declared[table.ID] {
			declared[table.ID] = table.Table().ReferenceData || slices.ContainsFunc(tables, func(t RefTable) bool {
				return t.Declared == table.Name && strings.EqualFold(t.Schema, c.SchemaOf(table.ID).Name)
			})
		}
		return declared[table.ID]
	}
}

// AddRefTables declares tables reference data. A table may be declared before it exists, for import to find.
func (d *Draft) AddRefTables(names []string) (*Draft, error) {
	return d.decideOnSchema(append([]string{"schema", "ref-tables", "add"}, names...), func(e *Edit, selected project.Schema) error {
		scope, _ := e.Scope() // the schema is resolved
		for _, typed := range names {
			home, name := selected, project.FoldName(strings.TrimPrefix(typed, selected.Name+"."))
			table, err := scope.Resolve(typed, schema.KindTable)
			switch {
			case err == nil:
				home, name = e.registrationOf(table), table.Name
			case !diag.Is(err, ops.RuleExists) || name == "":
				return err
			default:
				e.Advise(diag.Warn(data.NotDeclared, "there is no table %s yet; its rows become reference data when it is imported", name).
					WithHint("%s", diag.From(err).Hint))
			}
			home, _ = e.config.Schema(home.Name)
			if !slices.Contains(home.RefTables, name) {
				if err := e.configure(e.config.WithRefTables(home.Name, append(slices.Clip(home.RefTables), name))); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// registrationOf returns the schema whose log holds an element's schema.
func (d *Draft) registrationOf(e *schema.Element) project.Schema {
	h := d.History()
	home := h.Catalog.SchemaOf(e.ID).ID
	return d.config.Schemas[slices.IndexFunc(d.config.Schemas, func(s project.Schema) bool { return h.Root(d.indexOf(s.Name)) == home })]
}

// RemoveRefTables takes declarations back. Records that are captured keep their purpose.
func (d *Draft) RemoveRefTables(names []string) (*Draft, error) {
	return d.decideOnSchema(append([]string{"schema", "ref-tables", "remove"}, names...), func(e *Edit, s project.Schema) error {
		tables, _ := e.RefTables() // the schema is resolved
		kept := slices.Clone(s.RefTables)
		for _, name := range names {
			i := slices.IndexFunc(tables, func(t RefTable) bool { return t.Declared != "" && (t.Declared == name || t.Table == name) })
			if i < 0 {
				return diag.Refuse(data.NotDeclared, "%s does not declare %s", project.File, name).WithHint("see retrofit schema ref-tables list")
			}
			kept = slices.DeleteFunc(kept, func(declared string) bool { return declared == tables[i].Declared })
		}
		return e.configure(e.config.WithRefTables(s.Name, kept))
	})
}
