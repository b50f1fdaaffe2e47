package pgsql

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// publicationDefaults are the options as they are when left out.
var publicationDefaults = map[string]string{
	"publish": "delete,insert,truncate,update", "publish_via_partition_root": "false", "publish_generated_columns": "none",
}

// publication binds a CREATE PUBLICATION and the ALTER … ADD that pg_dump writes after it, as one.
// For other statements it returns nil.
func (b *binding) publication(statements []*pg.RawStmt) *term {
	if len(statements) == 0 {
		return nil
	}
	create := statements[0].Stmt.GetCreatePublicationStmt()
	if create == nil {
		return nil
	}
	objects := slices.Clone(create.Pubobjects)
	for _, s := range statements[1:] {
		alter := s.Stmt.GetAlterPublicationStmt()
		if alter.GetAction() != pg.AlterPublicationAction_AP_AddObjects || len(alter.Options) > 0 {
			return nil
		}
		objects = append(objects, alter.Pubobjects...)
	}
	t, options := newTerm("publication"), maps.Clone(publicationDefaults)
	for _, object := range objects {
		t.args = append(t.args, b.published(object.GetPublicationObjSpec()))
	}
	slices.SortStableFunc(t.args, b.byRank)
	for _, option := range create.Options {
		words := strings.Split(strings.ReplaceAll(syntax.Fold(optionText(option.GetDefElem())), " ", ""), ",")
		options[option.GetDefElem().Defname] = strings.Join(slices.Sorted(slices.Values(words)), ",")
	}
	if create.ForAllTables {
		options["all tables"] = "true"
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		t.detail += name + "=" + options[name] + " "
	}
	return t
}

func optionText(option *pg.DefElem) string {
	switch text := ConstantText(option.Arg) + strings.Join(syntax.Strings(option.Arg.GetTypeName().GetNames()), "."); text {
	case "", "on", "1":
		return "true"
	case "off", "0":
		return "false"
	default:
		return text
	}
}

// published binds a table or a schema in a publication's list.
func (b *binding) published(n *pg.PublicationObjSpec) *term {
	if table := n.Pubtable; table != nil {
		t := b.columnList(table.Relation, table.Columns, table.WhereClause)
		// Without ONLY, the tables that inherit from it at that moment are added too.
		if e := b.Catalog.Get(t.id); e != nil && table.Relation.Inh && !e.IsPartitioned() && len(b.Catalog.ChildTables(e.ID)) > 0 {
			t.detail, b.unsure = "and heirs", true // the digests in oplogs depend on this text
		}
		return t
	}
	t := newTerm("schema").with(n.Name)
	if home := b.Catalog.FindSchema(n.Name); home != nil {
		b.reach = 0
		at := b.claim(func(i int) bool {
			return b.Get(i).Name() == n.Name && b.Get(i-1).IsAny("schema", ",") && !b.Get(i+1).Is(".")
		})
		b.refer(nameRef, at, at+1, home.ID)
		t.id, t.detail = home.ID, ""
	}
	return t
}
