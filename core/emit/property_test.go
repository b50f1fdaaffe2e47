package emit_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

const sequenceLength = 40

// TestRandomSequences applies random valid ops to a server one by one. The result must be the snapshot,
// and the way back must end at the start.
func TestRandomSequences(t *testing.T) {
	db := newServer(t)
	base := imported(t, db.engine(), propertySchema)
	db.build(base)
	start := rehearse.AnyColumnOrder(schemaOf(db))
	used := map[string]int{}
	const enoughForEveryKind = 14
	count := eachSeed(t, db, enoughForEveryKind, func(t *testing.T, db *server, d *dice) {
		h, window, lines := d.randomHistory(t, base, used)
		t.Log(strings.Join(lines, "\n"))
		db.build(base)
		for i := range window {
			db.exec(migration(t, h, window[i:i+1], emit.Options{}).Text())
		}
		migrated := schemaOf(db)
		down := migration(t, h, window, emit.Options{Down: true})
		db.exec(down.Text())
		requireSame(t, "the schema on the way back", start, rehearse.AnyColumnOrder(schemaOf(db)), down)
		db.build(h)
		requireSame(t, "the schema, compared with the snapshot's", schemaOf(db), migrated, migration(t, h, window, emit.Options{}))
	})
	for _, op := range ops.All() {
		kind := op.About().Kind
		if engine, excused := undrawn[kind]; used[kind] == 0 && count >= enoughForEveryKind && (!excused || engine <= db.engine()) {
			t.Errorf("no sequence applied %s: add a pattern for it, or something for it to work on", kind)
		}
	}
}

const never = 1000

// undrawn gives the first PostgreSQL version of each operator that older versions lack, and never for those that have
// no SQL.
var undrawn = map[string]int{
	"SetConstraintEnforced": 18, "MarkData": never, "MarkEquivalent": never, "Respell": never, "Seal": never, "SetPlatform": never,
	// A label needs a provider, and the others go by names of NOT NULL constraints, which renames leave behind.
	"SetSecurityLabel": never, "RenameNotNull": never, "SetNotNullComment": never, "SetNotNullInherit": never, "SetUnvalidatedNotNull": never,
}

// randomHistory goes through the kinds from a place that the seed picks, so that a few seeds cover them all.
func (d *dice) randomHistory(t *testing.T, base *history.History, used map[string]int) (*history.History, emit.Window, []string) {
	a := base.Author()
	a.Engine = base.Logs[0].Engine
	a.Engine = base.Logs[0].Engine
	d.Catalog = a.Catalog
	byKind := map[string][]string{}
	for line := range strings.Lines(strings.TrimSpace(patterns)) {
		kind := strings.Fields(line)[0]
		byKind[kind] = append(byKind[kind], strings.TrimSpace(line))
	}
	kinds := slices.Sorted(maps.Keys(byKind))
	var lines []string
	for _, n := range d.Perm(sequenceLength) {
		kind := kinds[(d.seed*sequenceLength+n)*7919%len(kinds)]
		for range 60 {
			if line, ok := d.fill(oneOf(d, byKind[kind]...)); ok && author(a, line) == nil {
				lines = append(lines, hexID.ReplaceAllStringFunc(line, func(text string) string {
					id, _ := schema.ParseID(text)
					return a.Catalog.Path(id)
				}))
				used[kind]++
				break
			}
		}
	}
	h, window := reread(t, base, a)
	return h, window, lines
}

var (
	gap   = regexp.MustCompile(`\{[^{}]*\}`)
	hexID = regexp.MustCompile(`\b[0-9a-f]{12}\b`)
)

var placeholderKinds = map[string]schema.Kind{
	"schema": schema.KindSchema, "extension": schema.KindExtension, "table": schema.KindTable, "column": schema.KindColumn,
	"primary": schema.KindPrimaryKey, "unique": schema.KindUnique, "foreign": schema.KindForeignKey, "check": schema.KindCheck,
	"exclusion": schema.KindExclusion, "constraint": schema.AnyConstraint, "index": schema.KindIndex, "sequence": schema.KindSequence,
	"view": schema.KindView, "materialized": schema.KindMaterializedView, "type": schema.AnyType, "enum": schema.KindEnum,
	"value": schema.KindEnumValue, "policy": schema.KindPolicy, "routine": schema.AnyRoutine, "trigger": schema.KindTrigger,
	"verbatim": schema.KindVerbatim, "relation": schema.AnyRelation,
}

// fill replaces {a|b} with a choice, {new} with a fresh name, {KIND} with an element, {my KIND} with a part of d.parent,
// {KIND @} with an element's name, and {integer} or {text} with the name of one of d.parent's columns of that type.
func (d *dice) fill(pattern string) (line string, ok bool) {
	ok = true
	line = gap.ReplaceAllStringFunc(pattern, func(gap string) string {
		var candidates []*schema.Element
		word, named := strings.CutSuffix(gap[1:len(gap)-1], " @")
		switch {
		case strings.Contains(word, "|"):
			return oneOf(d, strings.Split(word, "|")...)
		case word == "new":
			d.names++
			return fmt.Sprint("n", d.names)
		case !ok:
		case word == "integer" || word == "text":
			candidates = slices.DeleteFunc(d.Columns(d.parent.ID), func(e *schema.Element) bool { return d.TypeOf(e).Parts().Base != word })
			if len(candidates) > 0 {
				return oneOf(d, candidates...).Name
			}
		case strings.HasPrefix(word, "my "):
			candidates = d.Children(d.parent.ID, placeholderKinds[word[len("my "):]])
		default:
			candidates = slices.DeleteFunc(d.all(0, placeholderKinds[word]), func(e *schema.Element) bool {
				// An inherited check that is validated by itself has no way back.
				return e.Name == "public" || strings.HasPrefix(d.PathOf(e), "kept_") || word == "check" && e.Inherited
			})
		}
		e := oneOf(d, candidates...)
		ok = ok && e != nil
		if !ok {
			return ""
		}
		d.parent = e
		if d.Get(e.Parent) != nil && d.Get(e.Parent).Kind != schema.KindSchema {
			d.parent = d.Get(e.Parent)
		}
		if named {
			return pgsql.Name(d.Catalog, e.ID)
		}
		return e.ID.String()
	})
	return line, ok
}
