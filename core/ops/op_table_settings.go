package ops

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/schema"
)

// SetReplicaIdentity says what logical replication records of an old row.
type SetReplicaIdentity struct {
	On, Index schema.ID
	Identity  string
}

var replicaIdentities = []string{"default", "full", "nothing", "index"}

func (*SetReplicaIdentity) About() About {
	return About{"SetReplicaIdentity", CategoryTable, "Says what logical replication records to identify a changed row."}
}

func (*SetReplicaIdentity) Rolling() Rolling { return inExpand("") }

func (o *SetReplicaIdentity) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table")
	s.Choice("identity", &o.Identity, replicaIdentities, "what is recorded")
	s.Member("index", &o.Index, schema.AnyKey|schema.KindIndex, &o.On, "the unique index whose columns are recorded")
}

func (o *SetReplicaIdentity) admit(scope Scope) error {
	c := scope.Catalog
	if o.Index == 0 {
		return nil
	}
	e := c.Get(o.Index)
	if e.Kind == schema.KindExclusion {
		return diag.Refuse(NeverRuns, "%s is not unique", c.Describe(e)).WithHint("name a key or a unique index")
	}
	index := indexBehind(e).Index()
	columns := plainColumns(e)
	isNullable := func(id schema.ID) bool { return !c.Get(id).Column().NotNull && e.Kind != schema.KindPrimaryKey }
	if !index.Unique || !index.Where.IsZero() || len(columns) == 0 || slices.ContainsFunc(columns, isNullable) {
		return diag.Refuse(NeverRuns, "%s cannot identify a row", c.Describe(e)).WithHint("name a unique index with no WHERE, on columns that are NOT NULL")
	}
	return nil
}

func (o *SetReplicaIdentity) Run(tx *Tx) error {
	old, identity := tx.Get(o.On), o.Identity
	switch {
	case o.Index != 0 && (identity == "" || identity == "index"):
		identity = "index"
	case o.Index != 0 || identity == "index":
		return tx.invalid(old, "needs index= with identity=index, and only with that")
	case identity == "default":
		identity = ""
	}
	e := tx.edit(o.On, func(e *schema.Element) { e.Table().ReplicaIdentity, e.Table().ReplicaIndex = identity, o.Index })
	tx.write(func(w *Script) { w.step(e, w.ReplicaIdentity(e)) })
	tx.inverse(&SetReplicaIdentity{o.On, old.Table().ReplicaIndex, old.Table().ReplicaIdentity})
	return nil
}

// SetClusterIndex marks the index that CLUSTER orders a table by.
type SetClusterIndex struct{ On, Index schema.ID }

func (*SetClusterIndex) About() About {
	return About{"SetClusterIndex", CategoryTable, "Marks the index that CLUSTER orders the table by. It moves no rows."}
}

func (*SetClusterIndex) Rolling() Rolling { return inExpand("") }

func (o *SetClusterIndex) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable|schema.KindMaterializedView, "the table or materialized view")
	s.Member("index", &o.Index, schema.AnyIndexed, &o.On, "the index; left out, there is none")
}

func (o *SetClusterIndex) Run(tx *Tx) error {
	if table := tx.Get(o.On); table.IsPartitioned() {
		return tx.invalid(table, "is partitioned, and only its partitions can be marked as clustered")
	}
	if tx.Get(o.On).Kind == schema.KindMaterializedView {
		o.clusterView(tx)
		return nil
	}
	tx.inverse(&SetClusterIndex{o.On, tx.Get(o.On).Table().ClusterIndex})
	e := tx.edit(o.On, func(e *schema.Element) { e.Table().ClusterIndex = o.Index })
	tx.write(func(w *Script) { w.stepsUnder(ShareUpdateExclusive, e, w.Cluster(e)) })
	return nil
}

// SetUnlogged turns the write-ahead log off or on for a table or sequence.
type SetUnlogged struct {
	On       schema.ID
	Unlogged bool
}

func (*SetUnlogged) About() About {
	return About{"SetUnlogged", CategoryTable, "Turns the write-ahead log off or on for a table or a sequence."}
}

func (*SetUnlogged) Rolling() Rolling { return inExpand("").slow() }

func (o *SetUnlogged) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable|schema.KindSequence, "the table or sequence")
	s.Flag("unlogged", &o.Unlogged, "whether it goes without the log")
}

func (o *SetUnlogged) admit(scope Scope) error {
	c := scope.Catalog
	if in := publicationsOf(c, o.On); o.Unlogged && len(in) > 0 {
		return diag.Refuse(NeverRuns, "publication %s lists %s, which therefore cannot be unlogged", in[0].Name, c.Path(o.On)).
			WithHint("first import an ALTER PUBLICATION that drops the table")
	}
	return nil
}

func (o *SetUnlogged) Run(tx *Tx) error {
	if err := tx.needsEngine(tx.Get(o.On).Kind == schema.KindSequence, 15, "an unlogged sequence"); err != nil {
		return err
	}
	if e := tx.Get(o.On); e.IsPartitioned() {
		return tx.invalid(e, "is partitioned and stores nothing: change its partitions")
	}
	back := *o
	e := tx.edit(o.On, func(e *schema.Element) {
		if e.Kind == schema.KindTable {
			back.Unlogged, e.Table().Unlogged = e.Table().Unlogged, o.Unlogged
		} else {
			back.Unlogged, e.Sequence().Unlogged = e.Sequence().Unlogged, o.Unlogged
		}
	})
	for _, fk := range append(tx.Children(o.On, schema.KindForeignKey), tx.Dependents(o.On, schema.KindForeignKey)...) {
		if err := tx.checkLogging(fk.Parent, fk.ForeignKey().Table); err != nil {
			return err
		}
	}
	for _, sequence := range tx.ownedSequences(o.On) {
		if tx.Engine >= 15 && back != *o {
			tx.edit(sequence.ID, func(e *schema.Element) { e.Sequence().Unlogged = o.Unlogged })
		}
	}
	defer tx.rewrites(o.On)()
	tx.write(func(w *Script) {
		w.step(e, w.F("%v SET %vLOGGED", w.Alter(e.ID), w.If(o.Unlogged, "UN"))).Rewrites = e.Kind == schema.KindTable && back != *o
		tx.inverse(&back)
	})
	return nil
}

// SetRowLevelSecurity turns a table's policies on or off.
type SetRowLevelSecurity struct {
	On              schema.ID
	Enabled, Forced bool
}

func (*SetRowLevelSecurity) About() About {
	return About{"SetRowLevelSecurity", CategoryPolicy, "Says whether the table's policies apply, and whether to its owner too."}
}

func (*SetRowLevelSecurity) Rolling() Rolling { return atSwitch("") }

func (o *SetRowLevelSecurity) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindTable, "the table")
	s.Flag("enabled", &o.Enabled, "its policies apply")
	s.Flag("forced", &o.Forced, "they apply to its owner too")
}

func (o *SetRowLevelSecurity) Run(tx *Tx) error {
	old := tx.Get(o.On).Table()
	e := tx.edit(o.On, func(e *schema.Element) { e.Table().RowSecurity, e.Table().ForceRowSecurity = o.Enabled, o.Forced })
	tx.write(func(w *Script) { w.step(e, w.RowSecurity(e, old)...) })
	tx.inverse(&SetRowLevelSecurity{o.On, old.RowSecurity, old.ForceRowSecurity})
	return nil
}
