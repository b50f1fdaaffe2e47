package ops

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// flow is values that go from one table to another.
type flow struct {
	from, to schema.ID
	// columns maps each column whose values go to the one that takes them.
	columns mapping
	// key lists those of them that only identify the row.
	key []schema.ID
	// intoExisting says that the values join the rows of a table that is there already.
	intoExisting bool
}

// flows lists where a rowMove's values go. The catalog is that after the move.
func (m rowMove) flows(c *schema.Catalog) (all []flow) {
	loaded := func(from, to schema.ID, source func(schema.ID) schema.ID) {
		f := flow{from: from, to: to, columns: mapping{}}
		for _, column := range c.Columns(to) {
			origin := source(column.ID)
			f.columns[origin] = column.ID
			if key := c.PrimaryKey(to); origin != column.ID && key != nil && slices.Contains(key.Key().Columns, column.ID) {
				f.key = append(f.key, origin)
			}
		}
		all = append(all, f)
	}
	for _, transfer := range m.transfers {
		switch t := transfer.(type) {
		case load:
			for _, a := range t.rows {
				loaded(a.table, t.into, sourceQuery{a}.sourceColumn)
			}
		case route:
			for _, o := range t.outlets {
				loaded(t.from, o.into, o.columns.to)
			}
		case fill:
			columns := zip(slices.Concat(t.there, t.columns), slices.Concat(t.here, t.columns))
			all = append(all, flow{t.from, t.into, columns, t.there, true})
		}
	}
	return all
}

// followPublications puts the tables that take values into the publications of their sources, and takes out what has gone.
func (r *moveEdit) followPublications(mark int) error {
	flows := r.up.flows(r.Catalog)
	var publications []*schema.Element
	note := func(id schema.ID) {
		for _, e := range publicationsOf(r.Catalog, id) {
			if !slices.Contains(publications, e) {
				publications = append(publications, e)
			}
		}
	}
	for _, f := range flows {
		note(f.from)
		note(f.to)
	}
	var partitions []*schema.Element
	for _, change := range r.changes[mark:] {
		if e := change.Before; change.After == nil && e.Kind == schema.KindTable && e.Table().PartitionOf != 0 {
			partitions = append(partitions, e)
			note(e.ID)
		}
	}
	for _, e := range publications {
		p := &following{moveEdit: r, publication: e, old: pgsql.ReadPublication(e).Members}
		p.members = slices.Clone(p.old)
		if err := p.follow(flows, partitions); err != nil {
			return err
		}
		if p.changed {
			r.editPublication(e.ID, p.members)
		}
	}
	return nil
}

// following is one publication that is being adjusted for a move.
type following struct {
	*moveEdit
	publication  *schema.Element
	old, members []pgsql.PublicationMember
	changed      bool
}

func memberAt(members []pgsql.PublicationMember, table schema.ID) int {
	return slices.IndexFunc(members, func(m pgsql.PublicationMember) bool { return m.ID == table })
}

func (p *following) refuse(why string, args ...any) error {
	refusal := diag.Refuse(RuleFollows, "publication %s cannot follow: "+why, append([]any{p.publication.Name}, args...)...)
	return &Violation{refusal.WithHint("first give the publication the tables, columns and rows that it is to have: import an ALTER PUBLICATION"), p.publication.ID}
}

func (p *following) follow(flows []flow, droppedPartitions []*schema.Element) error {
	if err := p.replacePartitions(droppedPartitions); err != nil {
		return err
	}
	for i, f := range flows {
		if f.from == f.to || !p.keepsAccess && p.Get(f.from) != nil {
			continue
		}
		var err error
		switch first := slices.IndexFunc(flows, func(other flow) bool { return other.to == f.to }); {
		case f.intoExisting:
			err = p.joinExisting(f)
		case first < i:
			err = p.requireAlike(flows[first].from, f.from)
		default:
			err = p.joinNew(f)
		}
		if err != nil {
			return err
		}
	}
	return p.forgetWhatLeft()
}

// replacePartitions publishes a table in the place of all its partitions, which the move drops.
func (p *following) replacePartitions(dropped []*schema.Element) error {
	isMember := func(e *schema.Element) bool { return memberAt(p.old, e.ID) >= 0 }
	if !slices.ContainsFunc(dropped, isMember) || memberAt(p.old, p.up.remade[0]) >= 0 {
		return nil
	}
	for _, e := range dropped {
		if at := memberAt(p.old, e.ID); at >= 0 && !p.old[at].IsWhole() || at < 0 && !e.IsPartitioned() && memberAt(p.old, e.Table().PartitionOf) < 0 {
			return p.refuse("it has only a part of %s", p.Path(p.up.remade[0]))
		}
	}
	p.add(p.up.remade[0], nil, schema.SQL{})
	return nil
}

func (p *following) add(table schema.ID, columns []schema.ID, where schema.SQL) {
	name := new(pgsql.Composer).Relation(table).SQL()
	p.members = append(p.members, pgsql.PublicationMember{ID: table, Name: name, Columns: listed(new(pgsql.Composer), columns).SQL(), Where: where})
	p.changed = true
}

// published returns the columns that take the values which a member publishes, and whether any is more than a key.
func (f flow) published(c *schema.Catalog, m pgsql.PublicationMember) (columns []schema.ID, hasValues bool) {
	sources := f.columns.reversed()
	for _, column := range c.Columns(f.to) {
		if source := sources[column.ID]; source != 0 && (m.Columns.IsZero() || m.Columns.Mentions(source)) {
			columns, hasValues = append(columns, column.ID), hasValues || !slices.Contains(f.key, source)
		}
	}
	return columns, hasValues
}

func (p *following) joinNew(f flow) error {
	at := memberAt(p.old, f.from)
	if at < 0 {
		return nil
	}
	source := p.old[at]
	columns, hasValues := f.published(p.Catalog, source)
	if source.Columns.IsZero() {
		columns = nil
	} else if !hasValues && p.Get(f.from) != nil {
		return nil
	}
	for _, ref := range source.Where.Refs {
		if e := p.Last(ref.Target); e != nil && e.Kind == schema.KindColumn && !f.columns.has(e.ID) {
			return p.refuse("its row filter reads %s, which %s lacks", e.Name, p.Path(f.to))
		}
	}
	ids := mapping{f.from: f.to}
	for from, to := range f.columns {
		ids[from] = to
	}
	p.add(f.to, columns, ids.sql(source.Where))
	return nil
}

// requireAlike refuses to merge tables that are not published in the same way.
func (p *following) requireAlike(first, other schema.ID) error {
	a, b := memberAt(p.old, first), memberAt(p.old, other)
	if a < 0 && b < 0 || a >= 0 && b >= 0 && sameSelection(p.Catalog, p.old[a], p.old[b]) {
		return nil
	}
	return p.refuse("it does not publish %s as it does %s", p.Path(other), p.Path(first))
}

// joinExisting publishes the values in their new table, and nothing of that table that was not published before.
func (p *following) joinExisting(f flow) error {
	from, to := memberAt(p.old, f.from), memberAt(p.members, f.to)
	var columns []schema.ID
	hasValues := false
	if from >= 0 {
		columns, hasValues = f.published(p.Catalog, p.old[from])
	}
	hidesSome := from < 0 || len(columns) < len(f.columns)
	switch {
	case to >= 0 && p.members[to].Columns.IsZero() && hidesSome && (from >= 0 || p.keepsAccess):
		return p.refuse("it has every column of %s, and would gain values of %s that it leaves out", p.Path(f.to), p.Path(f.from))
	case !hasValues:
		return nil
	case !p.old[from].Where.IsZero() || to >= 0 && !p.members[to].Where.IsZero():
		return p.refuse("it has a row filter on %s or %s", p.Path(f.from), p.Path(f.to))
	case to >= 0 && p.members[to].Columns.IsZero():
		return nil
	case to >= 0:
		p.members[to].Columns, p.changed = p.columnList(f.to, slices.Concat(p.members[to].Uses(), columns)), true
		return nil
	}
	key := p.PrimaryKey(f.to)
	if key == nil || p.Get(f.to).Table().ReplicaIdentity != "" || p.Engine < 15 {
		return p.refuse("it lacks %s, of which it can take the moved columns alone only by a primary key that is its replica identity, from PostgreSQL 15", p.Path(f.to))
	}
	p.add(f.to, nil, schema.SQL{})
	p.members[len(p.members)-1].Columns = p.columnList(f.to, slices.Concat(key.Key().Columns, columns))
	return nil
}

// columnList lists those of a table's columns that are among some elements.
func (p *following) columnList(table schema.ID, among []schema.ID) schema.SQL {
	columns := slices.DeleteFunc(schema.IDs(p.Columns(table)), func(id schema.ID) bool { return !slices.Contains(among, id) })
	return listed(new(pgsql.Composer), columns).SQL()
}

// forgetWhatLeft takes out the tables that are gone, and the columns that have left theirs.
func (p *following) forgetWhatLeft() error {
	var kept []pgsql.PublicationMember
	for _, m := range p.members {
		hasLeft := func(ref schema.Ref) bool {
			e := p.Get(ref.Target)
			return ref.Target != 0 && (e == nil || e.Kind == schema.KindColumn && e.Parent != m.ID)
		}
		switch {
		case m.ID != 0 && p.Get(m.ID) == nil:
			p.changed = true
			continue
		case slices.ContainsFunc(m.Where.Refs, hasLeft):
			return p.refuse("its row filter reads a column that leaves %s", p.Path(m.ID))
		case slices.ContainsFunc(m.Columns.Refs, hasLeft):
			m.Columns, p.changed = p.columnList(m.ID, m.Uses()), true
			if m.Columns.IsZero() {
				continue
			}
		}
		kept = append(kept, m)
	}
	p.members = kept
	return nil
}
