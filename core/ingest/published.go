package ingest

import (
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/core/schema/platform"
)

// For a publication that is in no oplog, the project manages only which of its own tables are in it.

func (im *importer) providesPublication(name string) bool {
	return (im.onSupabase && platform.HasPublication(name) || im.Prelude.Has("", name)) && im.globalVerbatim("PUBLICATION", pgsql.Ident(name)) == nil
}

// createProvidedPublication keeps the statement apart from its tables.
func (im *importer) createProvidedPublication(n *syntax.CreatePublicationStmt) {
	objects := im.publishedObjects(im.ts.Until(0, "for") + 1)
	switch {
	case im.fromDump:
		im.remark(providedLeft, "publication "+n.Pubname)
	case len(n.Pubobjects) == 0:
		im.keepSetting()
	default:
		im.keepSettingAs(strings.TrimSpace(im.ts.Cut(0, 3) + " " + im.rest(im.ts.Until(0, "with"))))
	}
	for i, node := range n.Pubobjects {
		im.publish(n.Pubname, node, objects[i])
	}
}

func (im *importer) alterProvidedPublication(n *syntax.AlterPublicationStmt) {
	action := im.ts.Get(3)
	if len(n.Pubobjects) == 0 {
		im.keepSetting()
		return
	}
	if action.Is("set") {
		im.unpublishAll(n.Pubname)
	}
	for i, object := range im.publishedObjects(4) {
		if !action.Is("drop") {
			im.publish(n.Pubname, n.Pubobjects[i], object)
			continue
		}
		if e := im.globalVerbatim(schema.PublishedTable, im.publishedIdentity(n.Pubname, n.Pubobjects[i])); e != nil {
			im.do(ops.Dropping(e))
		} else {
			im.keepSettingAs("ALTER PUBLICATION " + pgsql.Ident(n.Pubname) + " DROP " + object)
		}
	}
}

// publishedObjects returns the text of each item in a publication's list, with the words that it may take over from the one before.
func (im *importer) publishedObjects(from int) (objects []string) {
	kind := ""
	for _, item := range im.ts.Items(from, im.ts.Until(from, "with")) {
		if im.ts.Get(item[0]).Is("table") {
			kind, item[0] = "TABLE ", item[0]+1
		} else if im.ts.Match(item[0], "tables", "in", "schema") {
			kind, item[0] = "TABLES IN SCHEMA ", item[0]+3
		}
		objects = append(objects, kind+im.ts.Cut(item[0], item[1]))
	}
	return objects
}

// publishedIdentity is "" for what is not one of the project's tables.
func (im *importer) publishedIdentity(publication string, object *syntax.Node) string {
	relation := object.GetPublicationObjSpec().GetPubtable().GetRelation()
	if relation == nil {
		return ""
	}
	names := namesOf(relation)
	if im.provider(names) != "" && im.find(names, schema.KindTable) == nil {
		return ""
	}
	return pgsql.Ident(publication) + " TABLE " + pgsql.Name(im.Catalog, im.relation(names, schema.KindTable, false).ID)
}

func (im *importer) publish(publication string, object *syntax.Node, text string) {
	divertible(func() {
		sql := "ALTER PUBLICATION " + pgsql.Ident(publication) + " ADD " + text
		if identity := im.publishedIdentity(publication, object); identity != "" {
			im.createVerbatim(ops.Birth{In: im.defaultSchema(), Name: publication}, schema.PublishedTable, identity, sql)
		} else if !im.fromDump {
			im.keepSettingAs(sql)
		}
	})
}

func (im *importer) unpublishAll(publication string) {
	for _, home := range im.Children(0, schema.KindSchema) {
		for _, e := range im.FindAll(home.ID, schema.KindVerbatim, publication) {
			if e.Verbatim().Class == schema.PublishedTable {
				im.do(ops.Dropping(e))
			}
		}
	}
}
