// Package code carries renames into the SQL that PostgreSQL does not track: the string bodies of routines,
// the arguments of triggers and an application's query files. It also finds the code that a history has broken.
package code

import (
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// The codes of this package's refusals and advisories.
const (
	BreaksRoutine diag.Code = "breaks-routine"
	BreaksQuery   diag.Code = "breaks-query"
	QueryUnbound  diag.Code = "name-in-query"
	RoutineCopied diag.Code = "trigger-function-copied"
)

// Delta is the difference in names between two catalogs.
type Delta struct {
	Then, Now *schema.Catalog
	// changed are the elements, as they were then, that are renamed, moved or gone.
	changed []*schema.Element
	// words holds their names on both sides, and rowSources those of the elements that give rows with such a column.
	words, rowSources wordSet
	keys              pgsql.KeyFilter
	// newWords holds their new names alone.
	newWords wordSet
	// losesColumn says that one is gone, which concerns code that fills its rows by position.
	losesColumn bool
	// movesSchema says that a schema is renamed, or an extension moved or dropped, which concerns code that does not name it.
	movesSchema bool
	// gained are the new columns of relations and types that both catalogs have.
	gained []*schema.Element
	// gainedWords holds the words that they may give another meaning, and gainers the names of the elements that give their rows.
	gainedWords, gainers wordSet
}

const nameable = schema.AnyKind &^ schema.KindPolicy

// losesName reports whether a change takes away a name that code may use.
func losesName(change schema.Change) bool {
	before, after := change.Before, change.After
	return before != nil && before.Kind.Is(nameable) && (after == nil || after.Name != before.Name || after.Parent != before.Parent)
}

// LosesNames reports whether any of the entries could break code.
func LosesNames(entries []history.Entry) bool {
	return slices.ContainsFunc(entries, func(e history.Entry) bool { return slices.ContainsFunc(e.Changes, losesName) })
}

// MayBreak reports whether an entry takes a name away, or writes a routine or a trigger that may have an old one.
func MayBreak(entry *history.Entry) bool {
	return slices.ContainsFunc(entry.Changes, func(change schema.Change) bool {
		return losesName(change) || change.Element().Kind.Is(schema.AnyRoutine|schema.KindTrigger)
	})
}

// Between compares two catalogs in the elements that some entries change.
func Between(then, now *schema.Catalog, entries ...[]history.Entry) *Delta {
	d, seen := &Delta{Then: then, Now: now}, map[schema.ID]bool{}
	for _, list := range entries {
		for i := range list {
			for _, change := range list[i].Changes {
				if id := change.Element().ID; !seen[id] {
					seen[id] = true
					d.add(id)
				}
			}
		}
	}
	if len(d.changed) > 0 {
		d.keys = pgsql.NewKeyFilter(then)
	}
	return d
}

func (d *Delta) add(id schema.ID) {
	was, is := d.Then.Get(id), d.Now.Get(id)
	if was == nil && is != nil && is.Kind == schema.KindColumn && d.Then.Get(is.Parent) != nil {
		d.addColumn(is)
	}
	if !losesName(schema.Change{Before: was, After: is}) || is == nil && was.Kind == schema.KindColumn && d.Now.Get(was.Parent) == nil {
		return
	}
	d.changed, d.movesSchema = append(d.changed, was), d.movesSchema || was.Kind.Is(schema.KindSchema|schema.KindExtension)
	d.words.add(was.Name)
	if is != nil {
		d.words.add(is.Name)
		d.newWords.add(is.Name)
	}
	if was.Kind == schema.KindColumn {
		d.losesColumn = d.losesColumn || is == nil
		for _, name := range pgsql.RowHolders(d.Then, was.Parent) {
			d.rowSources.add(name)
		}
	} else if is == nil {
		for _, keyword := range pgsql.ClausesRelyingOn(was) {
			d.words.add(keyword)
		}
	}
}

// IsEmpty reports whether every name is as it was.
func (d *Delta) IsEmpty() bool { return len(d.changed)+len(d.gained) == 0 }

// concerns reports whether a text is worth binding. A statement can read a column without naming it only by naming a source of its rows.
func (d *Delta) concerns(text string) bool {
	if d.movesSchema || d.words.anyIn(text) || d.mayLoseName(text, "") {
		return true
	}
	holds := func(word string) bool { return pgsql.HasWord(text, word) }
	return d.rowSources.anyIn(text) && (d.losesColumn || strings.Contains(text, "*") || slices.ContainsFunc([]string{"natural", "insert", "table", "copy"}, holds) || d.keys.Passes(text))
}

// concernsRoutine is concerns for a body, which may get its rows as a parameter.
func (d *Delta) concernsRoutine(routine *schema.Element) bool {
	body := routine.Routine().Body
	showsRecord := pgsql.ShowsRecord(routine.Routine())
	return d.concerns(body) || d.mayLoseName(body, routine.Name) ||
		d.rowSources.anyIn(routine.Name) && (d.losesColumn || showsRecord || strings.Contains(body, "*")) || showsRecord && d.rowSources.anyIn(body)
}

// spares reports whether a query is sure to keep its meaning, which saves binding it a second time.
// It must use nothing that has changed, and have no name, written or in a NATURAL join, that a new one could capture.
func (d *Delta) spares(query *pgsql.Code) bool {
	hasChanged := func(use pgsql.Use) bool {
		return losesName(schema.Change{Before: d.Then.Get(use.ID), After: d.Now.Get(use.ID)})
	}
	return !d.movesSchema && !d.newWords.anyIn(query.Text) && !strings.Contains(query.Text, "*") &&
		!pgsql.HasWord(query.Text, "natural") && !slices.ContainsFunc(query.Uses(), hasChanged)
}

// Break is a place in some code that no longer means what it did.
type Break struct {
	// At is an offset in the code's text.
	At int
	// Element is what it names, as that was before, and Change says what became of it.
	Element, Change string
}

func (b Break) String() string { return fmt.Sprintf("%s, which %s", b.Element, b.Change) }

// describe says what has become of an element that code uses at an offset.
func (d *Delta) describe(id schema.ID, at int) Break {
	was, is := d.Then.Last(id), d.Now.Get(id)
	b := Break{At: at, Element: d.Then.Describe(was), Change: "is dropped"}
	switch {
	case is == nil:
	case is.Parent != was.Parent && is.Kind != schema.KindColumn:
		b.Change = "moves to the schema " + d.Now.SchemaOf(id).Name
	default:
		b.Change = "becomes " + d.Now.Path(id)
	}
	return b
}

// follow rewrites bound code for the later catalog. It returns a Break if the code cannot follow.
func (d *Delta) follow(code *pgsql.Code) (string, *Break) {
	if d.IsEmpty() || code.Site.Routine == nil && d.spares(code) {
		return code.Text, nil
	}
	text, at, ok := code.Follow(d.Now)
	if !ok {
		text = code.Text
	}
	var after *pgsql.Code
	for _, use := range code.Uses() {
		was, is := d.Then.Last(use.ID), d.Now.Get(use.ID)
		if !use.Needed && !use.Paired || is != nil && (is.Parent == was.Parent || is.Kind != schema.KindColumn) {
			continue
		}
		if after == nil {
			after = code.Rebound(d.Now, text)
		}
		if !d.isReplaced(was, code, after) {
			if was.Kind.Is(schema.KindColumn|schema.AnyIndexed) && d.Now.Get(was.Parent) == nil {
				use.ID = was.Parent
			}
			broken := d.describe(use.ID, use.At)
			return "", &broken
		}
		// An op that makes a table again gives it new elements under the old names.
		ok = true
	}
	if !ok {
		broken := d.firstChange(code, at)
		broken.Change += ", and no rewrite keeps the statement's meaning"
		return "", &broken
	}
	return text, nil
}

// isReplaced reports whether code, once it is bound again, finds another element in the place of one that is gone.
func (d *Delta) isReplaced(was *schema.Element, before, after *pgsql.Code) bool {
	if was.Kind.Is(schema.AnyIndexed) {
		// Its clauses may rely on several of one table's indexes, and each needs its own.
		return indexUses(d.Now, after, d.Then.Path(was.Parent), was) >= indexUses(d.Then, before, d.Then.Path(was.Parent), was)
	}
	return slices.ContainsFunc(after.Uses(), func(use pgsql.Use) bool {
		is := d.Now.Last(use.ID)
		return (is.Kind == was.Kind || is.Kind.Is(schema.AnyRelation) && was.Kind.Is(schema.AnyRelation)) && d.Now.PathOf(is) == d.Then.PathOf(was)
	})
}

// indexUses counts the places where code relies on an index of the table at a path that covers the rows which another does.
func indexUses(c *schema.Catalog, code *pgsql.Code, table string, like *schema.Element) (n int) {
	predicate := func(e *schema.Element) uint64 {
		if e.Kind != schema.KindIndex {
			return 0
		}
		return e.Index().Where.Canon.Digest
	}
	for _, use := range code.Uses() {
		if e := c.Last(use.ID); e.Kind.Is(schema.AnyIndexed) && c.Path(e.Parent) == table && (predicate(e) == 0 || predicate(e) == predicate(like)) {
			n++
		}
	}
	return n
}

// firstChange describes the first changed element that code uses from an offset on, or else any that has changed.
func (d *Delta) firstChange(code *pgsql.Code, from int) Break {
	for _, use := range code.Uses() {
		if use.At >= from && losesName(schema.Change{Before: d.Then.Get(use.ID), After: d.Now.Get(use.ID)}) {
			return d.describe(use.ID, use.At)
		}
	}
	if d.gained != nil {
		taken, found := d.takenName(code.Text, from)
		if found || d.changed == nil {
			return taken
		}
	}
	return d.describe(d.changed[0].ID, from)
}

// LineAt returns the line of a text that holds an offset.
func LineAt(text string, at int) diag.Place {
	at = min(max(at, 0), len(text))
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:at], '\n')+1:], "\n")
	return diag.Place{Line: 1 + strings.Count(text[:at], "\n"), Text: strings.TrimSpace(line)}
}
