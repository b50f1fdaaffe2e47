package pgsql

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
)

// ModelColumn is a column of a model's query, or of a relation in it, as far as the text alone tells.
type ModelColumn struct {
	Name string
	// Lineage is a hash of the column's expression, followed through CTEs, subqueries and other models
	// down to source tables. Expression is the same, but stops at the column names of other models.
	// Neither depends on what the column is called.
	Lineage, Expression string
	// Formula is like Lineage, but ignores an outermost cast and the relations that its columns pass through, so a new
	// join or staging model does not change it. Arithmetic keeps only its columns' names and its operators.
	Formula, Arithmetic string
	// Origin names the first source table that it reads, where the text tells.
	Origin string
	// Repeats is the name of the source's or the other model's column that this one passes on unchanged, if any.
	// For another model's, Ref counts from 1 into the query's Refs.
	Repeats string
	Ref     int
	// Table stands for the one source table that its value is made from, if there is just one.
	Table string
	// Computed is whether a function makes its value, and Aggregated whether that is over a group of rows.
	Computed, Aggregated bool
	// Constant is whether it is made of literals alone.
	Constant bool
	// RowSets has a hash of the conditions that pick the rows of each joined relation, aggregate and window that its value comes from.
	// It tells apart columns with one Lineage, such as the cities of a billing and a shipping address, or the sums of paid and refunded orders.
	RowSets []string

	// filters is a hash of the conditions of the SELECTs that it has passed through.
	filters string
	// renaming marks the column that is being renamed upstream, wherever a * passes it on.
	renaming bool
}

// ModelColumns are the columns of a query or of a relation in it.
type ModelColumns struct {
	// Known are in the query's order.
	Known []ModelColumn
	// unknown has an entry for each table whose columns the text does not list. It describes such a column by name.
	unknown []func(name string) ModelColumn
	former  FormerNames
	// conditions adds up the hashes of the WHERE conditions that the rows have passed, so their order and place do not count.
	conditions uint64
}

// FormerNames has the earlier name of a source's column, by the names that its table and it have now.
// The table "" stands for any, where the text does not tell.
type FormerNames map[[2]string]string

func (f FormerNames) column(table, name string) ModelColumn {
	relation := table[strings.LastIndexByte(table, '.')+1:]
	c := baseColumn(table, cmp.Or(f[[2]string{relation, name}], name))
	c.Name, c.Repeats, c.Origin = name, name, relation
	return c
}

func (f FormerNames) columns(table string) ModelColumns {
	return ModelColumns{unknown: []func(string) ModelColumn{func(name string) ModelColumn { return f.column(table, name) }}, former: f}
}

// Complete reports whether Known lists every column.
func (cs ModelColumns) Complete() bool { return len(cs.unknown) == 0 }

// Names lists the known columns' names.
func (cs ModelColumns) Names() []string {
	names := make([]string, len(cs.Known))
	for i, c := range cs.Known {
		names[i] = c.Name
	}
	return names
}

func (cs ModelColumns) known(name string) (ModelColumn, bool) {
	if i := slices.IndexFunc(cs.Known, func(c ModelColumn) bool { return c.Name == name }); i >= 0 {
		return cs.Known[i], true
	}
	return ModelColumn{}, false
}

// Column describes a column that is taken to exist.
func (cs ModelColumns) Column(name string) ModelColumn {
	if c, ok := cs.known(name); ok {
		return c
	}
	if len(cs.unknown) == 1 {
		return cs.unknown[0](name)
	}
	return cs.former.column("", name)
}

func baseColumn(table, name string) ModelColumn {
	return ModelColumn{Name: name, Lineage: shortHash(table, name), Expression: shortHash(name), Repeats: name, Table: table,
		Formula: shortHash(name), Arithmetic: shortHash(name)}
}

func tableColumns(table string) ModelColumns {
	return FormerNames(nil).columns(table)
}

// WithLineage gives a column another Lineage, unless the query is known not to have it.
func (cs ModelColumns) WithLineage(name, lineage string) ModelColumns {
	c := cs.Column(name)
	if c.Lineage == lineage {
		return cs
	}
	c.Lineage, cs.Known = lineage, slices.Clone(cs.Known)
	if i := slices.Index(cs.Names(), name); i >= 0 {
		cs.Known[i] = c
	} else if !cs.Complete() {
		cs.Known = append(cs.Known, c)
	}
	return cs
}

// With appends columns that are no part of the query, such as those that a snapshot adds.
func (cs ModelColumns) With(names ...string) ModelColumns {
	cs.Known = slices.Clip(cs.Known)
	for _, name := range names {
		cs.Known = append(cs.Known, baseColumn("", name))
	}
	return cs
}

// Renamed gives one column another name.
func (cs ModelColumns) Renamed(from, to string) ModelColumns {
	renamed := cs.Column(from)
	renamed.Name = to
	cs.Known = slices.Clone(cs.Known)
	if i := slices.Index(cs.Names(), from); i >= 0 {
		cs.Known[i] = renamed
	} else {
		cs.Known = append(cs.Known, renamed)
	}
	return cs
}

func (cs ModelColumns) concat(more ModelColumns) ModelColumns {
	if cs.former == nil {
		cs.former = more.former
	}
	return ModelColumns{slices.Concat(cs.Known, more.Known), slices.Concat(cs.unknown, more.unknown), cs.former, cs.conditions + more.conditions}
}

// mapped passes each column through change.
func (cs ModelColumns) mapped(change func(ModelColumn) ModelColumn) (out ModelColumns) {
	out.former, out.conditions = cs.former, cs.conditions
	for _, c := range cs.Known {
		out.Known = append(out.Known, change(c))
	}
	// Two entries already mean "ambiguous", and a chain of self-joins would otherwise double the list at each step.
	for _, describe := range cs.unknown[:min(2, len(cs.unknown))] {
		var seen sync.Map // or each model of a long chain would walk all of it
		out.unknown = append(out.unknown, func(name string) ModelColumn {
			if c, ok := seen.Load(name); ok {
				return c.(ModelColumn)
			}
			c := change(describe(name))
			seen.Store(name, c)
			return c
		})
	}
	return out
}

// readAs keeps a column apart from the same one where its relation is read once more.
func (c ModelColumn) readAs(reading string) ModelColumn {
	c.Lineage = shortHash(reading, c.Lineage)
	if c.Table != "" {
		c.Table = shortHash(reading, c.Table)
	}
	return c
}

// joinedOn marks the columns of a relation that is joined to another under a condition.
func (cs ModelColumns) joinedOn(condition string) ModelColumns {
	return cs.mapped(func(c ModelColumn) ModelColumn {
		c.RowSets = []string{shortHash(append(slices.Clip(c.RowSets), c.filters, condition)...)}
		return c
	})
}

// filteredBy marks the columns of a SELECT that has conditions. joins is set where they also join its relations, as in FROM a, b.
func (cs ModelColumns) filteredBy(conditions string, joins bool) ModelColumns {
	return cs.mapped(func(c ModelColumn) ModelColumn {
		c.filters = shortHash(c.filters, conditions)
		if joins && c.RowSets != nil {
			c.RowSets = []string{shortHash(append(slices.Clip(c.RowSets), conditions)...)}
		}
		return c
	})
}

func sortedUnion(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}
