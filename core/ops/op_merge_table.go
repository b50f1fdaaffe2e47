package ops

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// MergeTable puts the rows of tables with the same columns into a new one, and drops them.
type MergeTable struct {
	On    []schema.ID
	ID    schema.ID
	Name  string
	Where []Origin
}

// Origin says which of the merged rows came from one source.
type Origin struct {
	Table schema.ID
	Where schema.SQL
}

func (*MergeTable) About() About {
	return About{"MergeTable", CategoryTable, "Puts the rows of tables with the same columns into a new one, and drops them. It stops if their keys clash."}
}

func (*MergeTable) Rolling() Rolling { return movesRows }

func (o *MergeTable) Slots(s *Slots) {
	s.Elements("on", &o.On, schema.KindTable, "the sources")
	s.Mint("id", &o.ID)
	s.Name("name", &o.Name, "the new table's name")
	s.add("where", (*originsValue)(&o.Where), "which rows came from a source, such as recent='year >= 2020'; one source may go without").clause = pgsql.RowExpr
}

func (o *MergeTable) admit(scope Scope) error {
	c := scope.Catalog
	for _, id := range o.On[1:] {
		if err := requireAlikeAccess(c, c.Get(id), c.Get(o.On[0])); err != nil {
			return err
		}
	}
	return nil
}

func (o *MergeTable) Run(tx *Tx) error {
	return tx.moveRows(KeepsAccess{}, func(r *moveEdit) error {
		first := r.Get(o.On[0])
		if err := cmp.Or(r.refuseInheritance(o.On...), o.check(r)); err != nil {
			return err
		}
		ids, err := r.cloneTable(first, o.ID, o.Name, r.Children(first.ID, schema.AnyKind&^schema.KindColumn), true)
		if err != nil {
			return err
		}
		sources := []mapping{ids}
		for _, id := range o.On[1:] {
			ids, err = o.takeIn(r, r.Get(id))
			if err != nil {
				return err
			}
			sources = append(sources, ids)
		}
		if err := o.moveRows(r, sources); err != nil {
			return err
		}
		for n, id := range o.On {
			r.keepSerials(id, sources[n], n == 0)
			for _, fk := range r.Dependents(id, schema.KindForeignKey) {
				if !slices.Contains(o.On, fk.Parent) {
					r.remap(fk, sources[n])
				}
			}
		}
		for _, id := range o.On {
			if source := r.Get(id); source.Name != o.Name {
				r.warnOfBodies(source)
			}
			r.discard(id)
		}
		return nil
	})
}

func (o *MergeTable) check(r *moveEdit) error {
	first := r.Get(o.On[0])
	if len(o.On) < 2 || len(slices.Compact(slices.Sorted(slices.Values(o.On)))) < len(o.On) {
		return r.invalid(first, "needs at least one other table in on=, each once")
	}
	for n, origin := range o.Where {
		if !slices.Contains(o.On, origin.Table) || slices.ContainsFunc(o.Where[:n], func(other Origin) bool { return other.Table == origin.Table }) {
			return r.invalid(r.Get(origin.Table), "is in where= twice, or is not in on=")
		}
	}
	return nil
}

// takeIn fits the new table, which began as a copy of the first source, to another. It returns the new table's counterpart for each of
// that source's parts.
func (o *MergeTable) takeIn(r *moveEdit, source *schema.Element) (mapping, error) {
	ids, merged := mapping{source.ID: o.ID}, r.Get(o.ID)
	for _, column := range r.Columns(source.ID) {
		counterpart := r.Child(o.ID, schema.KindColumn, column.Name)
		if counterpart == nil || !counterpart.Column().Type.Same(column.Column().Type) {
			return nil, r.invalid(column, "has no counterpart of its type in %s", r.Path(o.On[0]))
		}
		ids[column.ID] = counterpart.ID
	}
	if len(ids) <= len(r.Columns(o.ID)) {
		return nil, r.invalid(source, "lacks a column of %s", r.Path(o.On[0]))
	}
	for _, column := range r.Columns(source.ID) {
		own, counterpart := column.Column(), r.Get(ids[column.ID]).Column()
		if !counterpart.Generated.IsZero() && !counterpart.Generated.Same(ids.sql(own.Generated)) {
			return nil, r.invalid(column, "is not computed as it is in %s, so its values would change", r.Path(o.On[0]))
		}
		if key := r.PrimaryKey(o.ID); !own.NotNull && counterpart.Identity == "" && (key == nil || !slices.Contains(key.Key().Columns, ids[column.ID])) {
			r.edit(ids[column.ID], func(e *schema.Element) { e.Column().NotNull, e.Column().NotNullName = false, "" })
		}
	}
	if a, b := source.Table(), merged.Table(); a.RowSecurity != b.RowSecurity || a.ForceRowSecurity != b.ForceRowSecurity {
		return nil, r.cannotFollow(source, "its row security is not that of %s", r.Path(o.On[0]))
	}
	if merged.Table().Unlogged && !source.Table().Unlogged {
		if err := o.makeLogged(r); err != nil {
			return nil, err
		}
	}
	o.shareGrants(r, source, o.ID)
	for _, column := range r.Columns(source.ID) {
		o.shareGrants(r, column, ids[column.ID])
	}
	return ids, o.takeParts(r, source, ids)
}

// makeLogged keeps the rows of a logged source from being lost in a crash.
func (o *MergeTable) makeLogged(r *moveEdit) error {
	for _, sequence := range r.ownedSequences(o.ID) {
		r.edit(sequence.ID, func(e *schema.Element) { e.Sequence().Unlogged = false })
	}
	return r.do(&SetUnlogged{On: o.ID})
}

// shareGrants leaves only the grants that every source had, so that nobody can see more rows than before.
func (o *MergeTable) shareGrants(r *moveEdit, source *schema.Element, merged schema.ID) {
	revoke, lacking := schema.DiffGrants(r.Get(merged).Grants, source.Grants)
	for _, g := range revoke {
		r.edit(merged, func(e *schema.Element) { e.Grants = schema.WithoutGrant(e.Grants, g) })
	}
	for _, g := range slices.Concat(revoke, lacking) {
		r.advise(diag.Warn(LeftBehind, "the role %s does not get %s on %s, since not every source gave it", g.Role, g.Privilege, r.Path(merged)).
			WithHint("if it should, add a Grant after this op"))
	}
}

// takeParts adds the indexes and keys that only this source has, and keeps the checks that all have.
func (o *MergeTable) takeParts(r *moveEdit, source *schema.Element, ids mapping) error {
	const kinds, governing = schema.AnyKind &^ schema.KindColumn, schema.KindTrigger | schema.KindPolicy
	unmatched := r.Children(o.ID, kinds)
	leave := func(e *schema.Element) {
		r.advise(diag.Note(LeftBehind, "%s is left out of %s, since not every source has it", r.Describe(e), o.Name))
	}
	for _, e := range r.Children(source.ID, kinds) {
		moved := e.Remap(ids.to)
		switch at := slices.IndexFunc(unmatched, func(counterpart *schema.Element) bool { return Alike(counterpart, moved) }); {
		case at >= 0:
			ids[e.ID] = unmatched[at].ID
			unmatched = slices.Delete(unmatched, at, at+1)
		case e.Kind.Is(governing) || e.Kind == schema.KindPrimaryKey && r.PrimaryKey(o.ID) != nil:
			return r.cannotFollow(e, "%s has none like it", r.Path(o.On[0]))
		case e.Kind == schema.KindCheck:
			leave(e)
		default:
			ids[e.ID] = r.derive(o.ID, e.ID.String())
			if err := r.addCopy(e, ids, source.Name, o.Name); err != nil {
				return err
			}
			if e.Kind == schema.KindPrimaryKey {
				for _, id := range ids.all(e.Key().Columns) {
					r.edit(id, func(e *schema.Element) { e.Column().NotNull = true })
				}
			}
		}
	}
	for _, e := range unmatched {
		switch {
		case e.Kind.Is(governing):
			return r.cannotFollow(e, "%s has none like it", source.Name)
		case e.Kind == schema.KindCheck:
			named := e.Clone()
			if named.Name == "" {
				named.Name = r.GeneratedName(e)
			}
			leave(named)
			r.remove(e.ID)
		}
	}
	return nil
}

// moveRows says how the rows move, and what the views on each source read from here on.
func (o *MergeTable) moveRows(r *moveEdit, sources []mapping) error {
	deal, unknown := route{from: o.ID}, 0
	var rows sourceQuery
	for n, id := range o.On {
		out := outlet{into: id, columns: sources[n]}
		if at := slices.IndexFunc(o.Where, func(origin Origin) bool { return origin.Table == id }); at >= 0 {
			out.where = sources[n].sql(o.Where[at].Where)
		} else {
			unknown++
		}
		rows, deal.outlets = append(rows, unionBranch{table: id, columns: sources[n].reversed()}), append(deal.outlets, out)
	}
	r.up = rowMove{reads: o.On, transfers: []transfer{load{o.ID, rows}}, imposes: "the keys of " + o.Name + " hold across all the sources' rows"}
	r.down = rowMove{reads: []schema.ID{o.ID}, transfers: []transfer{deal}}
	if unknown > 1 {
		r.down.loses = "which source each row of " + o.Name + " came from: those that meet no predicate all go to " + r.Path(o.On[deal.rest()])
	}
	for n, id := range o.On {
		own, known := unionBranch{table: o.ID, columns: sources[n]}, unknown <= 1 || !deal.outlets[n].where.IsZero()
		if readers := r.Dependents(id, schema.AnyView); !known && len(readers) > 0 {
			return r.cannotFollow(readers[0], "no where= says which rows came from %s", r.Path(id))
		} else if !known {
			continue
		}
		for m, other := range deal.outlets {
			if !other.where.IsZero() && (m <= n || deal.outlets[n].where.IsZero()) {
				own.where = append(own.where, condition{other.where, m == n})
			}
		}
		strays := new(pgsql.Composer).Embed(deal.choice(sources[n].reversed())).Write(" IS DISTINCT FROM " + strconv.Itoa(n+1))
		r.up.guards = append(r.up.guards, guard{badRows{table: id, where: strays.SQL()},
			"where= does not describe the rows of " + r.Path(id) + ", so they could not be told from the others"})
		if err := r.redirectReaders(id, nil, sourceQuery{own}); err != nil {
			return err
		}
	}
	return nil
}
