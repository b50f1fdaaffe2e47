package observe

import (
	"maps"
	"strings"

	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

type object struct{ home, name string }

// definitions returns the DDL of each object of a catalog, with its parts.
func definitions(c *schema.Catalog) map[object]string {
	var request ddl.Request
	for e := range c.Tree(0) {
		request.Elements = append(request.Elements, e)
	}
	written := map[object]string{}
	for _, unit := range (ddl.Writer{Catalog: c}).Plan(request) {
		text := string(ddl.Join(unit.Create, ";", func(sql ddl.Text) ddl.Text { return sql })) + ";"
		for e := unit.Element; e.Kind != schema.KindSchema; e = c.Get(e.Parent) {
			written[object{c.SchemaOf(e.ID).Name, e.Name}] += text
		}
	}
	// A comparison skips a partition or a serial's sequence with its table, and another's statement makes some indexes.
	own := maps.Clone(written)
	for e := range c.Tree(0) {
		key := object{c.SchemaOf(e.ID).Name, e.Name}
		switch sequence := e.Sequence(); {
		case e.Kind.Is(schema.AnyIndexed):
			written[key] += c.Get(e.Parent).Name
		case sequence != nil && sequence.OwnedBy != 0:
			table := object{key.home, c.Get(c.Get(sequence.OwnedBy).Parent).Name}
			written[key], written[table] = written[key]+own[table], written[table]+own[key]
		case e.Kind == schema.KindTable:
			for parent := c.Get(e.Table().PartitionOf); parent != nil; parent = c.Get(parent.Table().PartitionOf) {
				above := object{c.SchemaOf(parent.ID).Name, parent.Name}
				written[key], written[above] = written[key]+own[above], written[above]+own[key]
			}
		}
	}
	return written
}

// definesAs reports whether the source's expression in an ambiguity occurs in its table's definition or, with no table, in any.
func definesAs(definitions map[object]string, ambiguity drift.Ambiguity) bool {
	if names, err := pgsql.SplitName(ambiguity.Table); err == nil && len(names) == 2 {
		return strings.Contains(definitions[object{names[0], names[1]}], ambiguity.Source)
	}
	for _, text := range definitions {
		if strings.Contains(text, ambiguity.Source) {
			return true
		}
	}
	return false
}
