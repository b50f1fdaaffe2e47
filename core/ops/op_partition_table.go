package ops

import (
	"cmp"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// PartitionTable turns a table into a partitioned one, or gives a partitioned one another key.
type PartitionTable struct {
	// ID is the first partition's.
	On, ID schema.ID
	By     schema.SQL
	Into   []PartitionSpec
	// Empty says that the table has no rows, and so needs no partition yet.
	Empty bool
	KeepsAccess
}

func (*PartitionTable) About() About {
	return About{"PartitionTable", CategoryTable, "Partitions a table, or repartitions it by another key. It keeps its identity, and its rows go to the partitions of into=, or with none to a default partition."}
}

func (*PartitionTable) Rolling() Rolling { return movesRows }

func (o *PartitionTable) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table")
	s.Mint("id", &o.ID)
	s.SQL("by", &o.By, pgsql.PartitionKey, &o.On, "the key, such as RANGE (year)").required()
	into := s.add("into", &partitionSpecsValue{&o.Into, &o.By}, "a partition and its bound, such as old='FOR VALUES FROM (0) TO (2020)'; with no bound, the default partition")
	into.clause, into.within = pgsql.PartitionBound, &o.On
	s.Flag("empty", &o.Empty, "the table holds no rows, and gets no default partition")
	o.slots(s)
}

func (o *PartitionTable) admit(scope Scope) error {
	c := scope.Catalog
	for _, e := range publicationsOf(c, o.On) {
		p := pgsql.ReadPublication(e)
		value, given := p.Options["publish_via_partition_root"]
		viaRoot := given && !pgsql.IsOff(value)
		if at := memberAt(p.Members, o.On); at >= 0 && !p.Members[at].IsWhole() && !viaRoot {
			return diag.Refuse(NeverRuns, "publication %s has a row filter or a column list on %s, which a partitioned table can have only under publish_via_partition_root", e.Name, c.Path(o.On)).
				WithHint("first import an ALTER PUBLICATION that sets it")
		}
	}
	return admitDissolving(c, c.Get(o.On))
}

func (o *PartitionTable) Run(tx *Tx) error {
	if table := tx.Get(o.On); o.Empty && table.IsPartitioned() && table.Table().PartitionBy.Same(o.By) {
		return tx.invalid(table, "is partitioned by that key already")
	}
	return tx.remake(o.On, func(r *moveEdit) error {
		source := r.Get(o.On)
		table := r.edit(o.On, func(e *schema.Element) {
			// A partitioned table stores nothing, so its partitions take its storage settings.
			def := e.Table()
			def.PartitionBy, def.ClusterIndex, def.Options = o.By, 0, nil
			if !o.Empty {
				def.Unlogged, def.Method = false, ""
			}
		})
		if err := o.check(r, table); err != nil {
			return err
		}
		r.up.imposes = "every row of " + table.Name + " is within the bound of a partition"
		for n, spec := range o.specs(table) {
			if err := o.addPartition(r, source, nthID(o.ID, n), spec); err != nil {
				return err
			}
			if o.Keeps {
				r.closePartition(nthID(o.ID, n))
			}
			if spec.Where.IsZero() || schema.IsDefaultBound(spec.Where) {
				r.up.imposes = ""
			}
		}
		return nil
	})
}

func (o *PartitionTable) specs(table *schema.Element) []PartitionSpec {
	if len(o.Into) > 0 || o.Empty {
		return o.Into
	}
	if syntax.Tokenize(o.By.Text).Get(0).Is("hash") {
		// A hash key admits no default partition.
		return []PartitionSpec{{schema.ObjectName(table.Name, "", "all"), schema.SQL{Text: "FOR VALUES WITH (MODULUS 1, REMAINDER 0)"}}}
	}
	return []PartitionSpec{{Name: schema.ObjectName(table.Name, "", "default")}}
}

// check refuses what a partitioned table cannot have.
func (o *PartitionTable) check(r *moveEdit, table *schema.Element) error {
	for _, e := range r.Children(o.On, schema.AnyConstraint|schema.KindIndex) {
		var unique []schema.ID
		switch {
		case e.Key() != nil:
			unique = e.Key().Columns
		case e.Kind == schema.KindIndex && e.Index().Unique, e.Kind == schema.KindExclusion && r.Engine >= 17:
			unique = keyColumns(e.Index())
		case e.Kind == schema.KindCheck && e.Check().NoInherit, e.Kind == schema.KindExclusion && r.Engine < 17,
			e.Kind == schema.KindForeignKey && e.ForeignKey().NotValid && r.Engine < 18:
			return r.cannotFollow(e, "a partitioned table cannot have it in PostgreSQL %d", r.Engine)
		}
		if unique != nil && r.coversPartitionKey(table, unique) != nil {
			refusal := diag.Refuse(RuleFollows, "%s cannot follow: what is unique in a partitioned table must include every column of its partition key", r.Describe(e))
			return &Violation{refusal.WithHint("add those columns to it first; ChangePrimaryKey does that for a primary key"), e.ID}
		}
	}
	return nil
}

func (o *PartitionTable) addPartition(r *moveEdit, source *schema.Element, id schema.ID, spec PartitionSpec) error {
	was := source.Table()
	if spec.Where.IsZero() {
		spec.Where = pgsql.DefaultBound()
	}
	def := &schema.Table{PartitionOf: source.ID, Bound: spec.Where, Unlogged: was.Unlogged, Storage: was.Storage}
	// With no policy of its own, a partition then shows its rows only through its parent.
	def.RowSecurity, def.ForceRowSecurity = was.RowSecurity, was.ForceRowSecurity && o.Keeps
	if was.ReplicaIndex == 0 {
		def.ReplicaIdentity = was.ReplicaIdentity
	}
	e := &schema.Element{ID: id, Kind: schema.KindTable, Parent: source.Parent, Name: spec.Name, Owner: source.Owner, Def: def}
	if err := cmp.Or(r.checkBound(source.ID, spec.Where), r.create(e)); err != nil {
		return err
	}
	return r.inheritAll(e, source.ID, true)
}

// closePartition takes away what default privileges give a new partition, and gives it its parent's replica identity.
func (r *moveEdit) closePartition(id schema.ID) {
	r.edit(id, func(e *schema.Element) {
		e.Grants, e.Grantees = nil, nil
		identity := r.Get(e.Table().PartitionOf).Table().ReplicaIndex
		for _, index := range r.Children(id, schema.AnyIndexed) {
			if identity != 0 && index.AttachedTo == identity {
				e.Table().ReplicaIdentity, e.Table().ReplicaIndex = "index", index.ID
			}
		}
	})
}

// DepartitionTable turns a partitioned table into a plain one.
type DepartitionTable struct{ On schema.ID }

func (*DepartitionTable) About() About {
	return About{"DepartitionTable", CategoryTable, "Turns a partitioned table into a plain one that holds its partitions' rows, and drops them. It keeps its identity."}
}

func (*DepartitionTable) Rolling() Rolling { return movesRows }

func (o *DepartitionTable) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the partitioned table")
}

func (o *DepartitionTable) admit(scope Scope) error {
	return admitDissolving(scope.Catalog, scope.Catalog.Get(o.On))
}

func (o *DepartitionTable) Run(tx *Tx) error {
	if table := tx.Get(o.On); !table.IsPartitioned() {
		return tx.invalid(table, "is not partitioned")
	}
	return tx.remake(o.On, func(r *moveEdit) error {
		r.edit(o.On, func(e *schema.Element) { e.Table().PartitionBy = schema.SQL{} })
		r.down.imposes = "every row of " + r.Path(o.On) + " is within the bound of a partition"
		return nil
	})
}

// remake changes how a table is stored. Its partitions are dropped, and its rows are loaded into a new table that takes its
// place.
func (tx *Tx) remake(id schema.ID, edit func(r *moveEdit) error) error {
	table := tx.Get(id)
	if len(table.Table().Inherits) > 0 || !table.IsPartitioned() && len(tx.ChildTables(id)) > 0 {
		return tx.invalid(table, "cannot mix inheritance with partitioning")
	}
	reload := func() error {
		return tx.moveRows(KeepsAccess{}, func(r *moveEdit) error {
			r.up = rowMove{remade: []schema.ID{id}, reads: []schema.ID{id}, transfers: []transfer{load{id, sourceQuery{{table: id}}}}}
			r.down = r.up
			if err := dissolve(r, id); err != nil {
				return err
			}
			return edit(r)
		})
	}
	parent := table.Table().PartitionOf
	if parent == 0 {
		return reload()
	}
	// A partition is recreated while detached, since its parent would reject a second one with the same bound.
	// Meanwhile the foreign keys to the parent would miss its rows.
	_, inbound := newScript(tx.Catalog).keysAround(parent)
	return tx.rebuildingBothWays(inbound, func() error {
		if err := tx.do(&DetachPartition{On: id}); err != nil {
			return err
		}
		if err := reload(); err != nil {
			return err
		}
		return tx.do(&AttachPartition{On: id, To: parent, Bound: table.Table().Bound})
	})
}

// dissolve removes a table's partitions, and reports what is dropped with them that the table itself lacks.
func dissolve(r *moveEdit, table schema.ID) error {
	var left []string
	for _, partition := range r.Partitions(table) {
		for _, e := range DropClosure(r.Catalog, partition) {
			if e.Kind == schema.KindTrigger {
				return r.cannotFollow(e, "it is on one partition, which goes")
			}
			if e.Kind == schema.KindColumn && !r.computedAsIn(table, e) {
				return r.cannotFollow(e, "it is not computed as it is in %s, so its values would change", r.Path(table))
			}
			if !e.Kind.Is(stored) && !e.Inherited && e.AttachedTo == 0 {
				left = append(left, e.Name)
			}
		}
		if len(partition.Grants) > 0 || partition.Owner != r.Get(table).Owner {
			left = append(left, "the privileges on "+partition.Name)
		}
		r.discard(partition.ID)
	}
	if len(left) > 0 {
		r.advise(diag.Warn(LeftBehind, "what the partitions of %s have of their own goes with them: %s", r.Path(table), strings.Join(left, ", ")).
			WithHint("add the indexes, constraints, policies and grants that are still needed after this op"))
	}
	return nil
}

// computedAsIn reports whether a partition's column keeps its values when they are loaded through a table above it.
func (r *moveEdit) computedAsIn(table schema.ID, column *schema.Element) bool {
	origin := r.Child(table, schema.KindColumn, column.Name)
	return origin == nil || origin.Column().Generated.IsZero() || r.CopiedTo(origin, column.Parent).Column().Generated.Same(column.Column().Generated)
}
