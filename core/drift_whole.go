package core

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// The refusals of a source that would drift to dropping what it merely fails to mention.
const (
	SourceEmpty    diag.Code = "drift-source-empty"
	SourceCutShort diag.Code = "drift-source-cut-short"
)

var (
	dumpMark  = text.Pattern(`(?m)^-- PostgreSQL database (cluster )?dump( complete)?\r?$`)
	dumpGuard = text.Pattern(`(?m)^\\(un)?restrict \w+\r?$`)
)

// checkWhole refuses files that describe no schema, and a dump that ends before pg_dump ended it.
func checkWhole(name string, files []source.Source) error {
	var open, guarded []string
	whole, describes := false, false
	for _, file := range files {
		if file.IsDump() || len(open) > 0 || strings.Contains(file.Text[:min(len(file.Text), 400)], "-- PostgreSQL database cluster dump") {
			for _, mark := range dumpMark().FindAllStringSubmatch(file.Text, -1) {
				if mark[2] == "" {
					open = append(open, file.Name)
				} else if len(open) > 0 {
					open, whole = open[:len(open)-1], !strings.Contains(file.Text, "\n-- Data for Name: ")
				}
			}
		} else if strings.Contains(file.Text[:min(len(file.Text), 400)], `\restrict `) { // a dump with its comments taken out
			if marks := dumpGuard().FindAllStringSubmatch(file.Text, -1); len(marks) > 0 && marks[len(marks)-1][1] == "" {
				guarded = append(guarded, file.Name)
			}
		}
		describes = describes || hasDDL(file.Text)
	}
	if cut := append(open, guarded...); len(cut) > 0 {
		return diag.Refuse(SourceCutShort, "%s starts as pg_dump's output does and lacks its end, so drift would drop all that came after the cut", cut[0]).
			At(diag.Place{File: cut[0]}).WithHint("dump it again, and see that pg_dump exits 0; if the file is kept by hand, delete pg_dump's opening lines")
	}
	if !describes && !whole {
		return diag.Refuse(SourceEmpty, "%s has no statement that describes a schema, so drift would drop everything", name).
			WithHint("see whether what wrote it has failed; to drop everything on purpose, give a file that holds only CREATE SCHEMA IF NOT EXISTS public")
	}
	return nil
}

// hasDDL reports whether a script may make an object. Settings, transactions, rows and changes to what must be there already do not.
func hasDDL(script string) bool {
	for stmt, err := range syntax.Statements(script) {
		ts := syntax.Tokenize(stmt.Text[:min(len(stmt.Text), 4096)])
		switch word := ts.Get(0); {
		case err != nil:
			return true // reading it says what is wrong
		case stmt.Meta, word.IsAny("grant", "revoke", "comment"), word.Is("alter") && !ts.Get(1).Is("default"):
		case word.Is("create") && ts.Get(1).IsAny("role", "user", "database", "tablespace", "temp", "temporary"):
		case word.IsAny("create", "do", "call", "import"), word.Is("select") && ts.Find(0, "into") >= 0:
			return true
		case !word.IsAny("set", "reset", "select", "begin", "start", "commit", "end", "rollback", "insert", "update", "delete", "copy", "truncate", "with",
			"analyze", "vacuum", "discard", "lock", "drop") && ts.Len() > 0:
			return true
		}
	}
	return false
}

// checkDescribes refuses files that have objects of other schemas and none of the one that is compared, as a dump of another has.
func (d *Draft) checkDescribes(source *Source, name string, report *ingest.Report) error {
	home, own := source.Catalog.FindSchema(name), d.History().Catalog.FindSchema(name)
	if own == nil || d.History().Catalog.CountChildren(own.ID) == 0 || home != nil && source.Catalog.CountChildren(home.ID) > 0 {
		return nil
	}
	for _, other := range slices.Sorted(maps.Keys(report.Elsewhere)) {
		if len(report.Elsewhere[other]) > 0 {
			return diag.Refuse(SourceEmpty, "%s describes the schema %s, and nothing of %s, so drift would drop everything", source.Name, other, name).
				WithHint("name the schema that it is for with --schema, or compare them all with --all-schemas")
		}
	}
	return nil
}

// ConstraintDisabled refuses a database with a constraint that it does not check. No op can record that state.
const ConstraintDisabled diag.Code = "drift-constraint-disabled"

// checkEnforced refuses a source in which a table that is compared has the triggers of a constraint disabled.
func (s *Source) checkEnforced(options drift.Options) error {
	for _, constraint := range s.disabled {
		home := s.Catalog.FindSchema(constraint.Schema)
		if home == nil {
			continue
		}
		if table := s.Catalog.Find(home.ID, schema.KindTable, constraint.Table); table != nil && !options.LeftOut(s.Catalog, table) {
			return diag.Refuse(ConstraintDisabled, "%s does not enforce the constraint %s, since its triggers on %s are disabled", s.Name, constraint.Name, constraint.TableSQL).
				WithHint("run ALTER TABLE %s ENABLE TRIGGER ALL, and check the rows that were written meanwhile", constraint.TableSQL)
		}
	}
	return nil
}
