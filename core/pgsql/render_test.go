package pgsql_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// explain adds the line of a script on which the server stopped.
func explain(err error, script string) string {
	return fmt.Sprintf("%v\nin: %s", err, strings.Split(script, "\n")[max(diag.From(err).Line-1, 0)])
}

// rename renames an element in the catalog, and returns the statement that does so in the server.
func (f *fixture) rename(e *schema.Element, name string) string {
	c, head := f.Catalog, "ALTER "+e.Kind.Keyword()+" "+pgsql.Name(f.Catalog, e.ID)
	statement := head + " RENAME TO " + pgsql.Ident(name)
	parent := c.Get(e.Parent)
	switch {
	case e.Kind == schema.KindEnumValue:
		statement = fmt.Sprintf("ALTER TYPE %s RENAME VALUE %s TO %s", pgsql.Name(c, parent.ID), pgsql.Literal(e.Name), pgsql.Literal(name))
	case e.Kind == schema.KindColumn:
		word := map[schema.Kind]string{schema.KindTable: "COLUMN", schema.KindComposite: "ATTRIBUTE"}[parent.Kind]
		statement = fmt.Sprintf("ALTER %s %s RENAME %s %s TO %s", parent.Kind.Keyword(), pgsql.Name(c, parent.ID), word, pgsql.Ident(e.Name), pgsql.Ident(name))
	case e.Kind == schema.KindPrimaryKey:
		statement = "ALTER INDEX " + pgsql.Name(c, e.ID) + " RENAME TO " + pgsql.Ident(name)
	case e.Routine() != nil:
		var types []string
		for _, t := range e.Routine().Signature() {
			types = append(types, pgsql.TypeName(c, t))
		}
		statement = head + "(" + strings.Join(types, ", ") + ") RENAME TO " + pgsql.Ident(name)
	}
	e = e.Clone()
	e.Name = name
	c.Put(e)
	return statement + ";\n"
}

func (f *fixture) renameAll(kinds schema.Kind, to func(*schema.Element) string) (script string) {
	for e := range f.Catalog.Clone().Tree(0) {
		if e.Kind.Is(kinds) && e.Name != "public" {
			script += f.rename(e, to(e))
		}
	}
	return script
}

// addClashingColumns gives every table a column named like each column, table, alias and parameter in the samples.
func (f *fixture) addClashingColumns() (script string) {
	for table := range f.Catalog.Clone().Tree(0) {
		for name := range strings.FieldsSeq("id name k m a_id total note weight label word bucket n x a b") {
			if table.Kind == schema.KindTable && f.Catalog.Child(table.ID, schema.KindColumn, name) == nil {
				script += f.addColumn(table, name, "point")
			}
		}
	}
	return script
}

// Each sample is stored, the schema is changed under it, and its rendering is stored beside it. The server must then
// print the two the same.
func TestRenderingFollowsChangesAsTheServerDoes(t *testing.T) {
	for name, change := range map[string]func(*fixture) string{
		"nothing": func(*fixture) string { return "" },
		"rename everything": func(f *fixture) string {
			return f.renameAll(schema.AnyKind, func(e *schema.Element) string { return `New "` + e.Name + "' " + e.ID.String()[:6] })
		},
		"swap column names": func(f *fixture) string {
			var names []string
			script := f.renameAll(schema.KindColumn, func(e *schema.Element) string { return "_" + e.Name })
			return script + f.renameAll(schema.KindColumn, func(e *schema.Element) string {
				if siblings := f.Catalog.Columns(e.Parent); siblings[0].ID == e.ID {
					names = f.Catalog.Names(schema.IDs(append(siblings[1:], e)))
				}
				name := names[0][1:]
				names = names[1:]
				return name
			})
		},
		"add columns": (*fixture).addClashingColumns,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			samples, groups := readGroups(t, "samples.txt")
			f.store(samples)
			var bound []schema.SQL
			var types []schema.Type
			for _, s := range samples {
				bound, types = append(bound, f.bind(f.site(s), s.text)), append(types, f.typ(cmp.Or(s.typ, "void")))
			}
			script := change(f)
			names := strings.NewReplacer(" TABLE t ", " TABLE "+f.name("public.t")+" ", " ON t ", " ON "+f.name("public.t")+" ",
				" ON a ", " ON "+f.name("public.a")+" ", "row_in a", "row_in "+f.name("public.a"))
			for i, s := range samples {
				s.typ = pgsql.TypeName(f.Catalog, types[i])
				script += s.fill(names.Replace(s.store), strconv.Itoa(len(samples)+i), pgsql.Render(f.Catalog, bound[i]), "")
			}
			if err := f.Try(script); err != nil {
				t.Fatal(explain(err, script))
			}
			rendered := f.renderedNames(append(samples, samples...), "''", "false")
			for i, s := range samples {
				held := strings.TrimSpace(rendered[i])
				made := strings.ReplaceAll(strings.TrimSpace(rendered[len(samples)+i]), "x"+strconv.Itoa(len(samples)+i), "x"+strconv.Itoa(i))
				if groups[i] > 0 && f.bind(f.site(s), held).Same(f.bind(f.site(s), made)) {
					continue
				}
				if held != made {
					t.Errorf("%s\nrendered as %s\nis stored as %s\nbut the server holds %s", s.text, pgsql.Render(f.Catalog, bound[i]), made, held)
				}
			}
		})
	}
}

func (f *fixture) name(path string) string { return pgsql.Name(f.Catalog, f.ids[path]) }
