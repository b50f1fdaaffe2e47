package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// AddColumn adds a column to a table, or an attribute to a composite type.
type AddColumn struct {
	Birth
	Def      schema.Column
	Sequence OwnedSequence
	Before   schema.ID
}

var identities = []string{"always", "by_default"}

func (*AddColumn) About() About {
	return About{"AddColumn", CategoryColumn, "Adds a column to a table, or an attribute to a composite type. An identity or serial column is NOT NULL and gets a sequence."}
}

func (*AddColumn) Rolling() Rolling {
	return inExpand("A NOT NULL column with no default has no rolling form.")
}

func (o *AddColumn) rollingIn(r *Release) Rolling {
	_, isSerial := o.Def.Type.Serial()
	isGiven := isSerial || o.Def.Identity != "" || !o.Def.Default.IsZero() || !o.Def.Generated.IsZero()
	if !isGiven && (o.Def.NotNull || refusesNull(r.Catalog, o.Def.Type)) {
		return noRollingForm("old clients give the column no value; add it with a default, or without NOT NULL and then use FillColumn and AddNotNull")
	}
	return o.Rolling()
}

func (o *AddColumn) Slots(s *Slots) {
	o.inside(s, schema.KindTable|schema.KindComposite)
	s.Type("type", &o.Def.Type, "its type")
	s.Collation(&o.Def.Collation)
	s.Flag("not_null", &o.Def.NotNull, "it takes no NULLs")
	s.Name("not_null_name", &o.Def.NotNullName, "the name of that constraint (PostgreSQL 18)").optional()
	s.SQL("default", &o.Def.Default, pgsql.Default, nil, "its default").typed = &o.Def.Type
	s.SQL("generated", &o.Def.Generated, pgsql.RowExpr, &o.In, "the expression that computes it").typed = &o.Def.Type
	s.Flag("virtual", &o.Def.Virtual, "it is computed when read (PostgreSQL 18)")
	s.Choice("identity", &o.Def.Identity, identities, "makes it an identity column")
	o.Sequence.slots(s)
	s.Member("before", &o.Before, schema.KindColumn, &o.In, "the column that it stands before in the CREATE TABLE of a new table").internal()
}

// maxColumns is PostgreSQL's limit for a table.
const maxColumns = 1600

func (o *AddColumn) Run(tx *Tx) error {
	defer tx.rewrites(o.In)()
	mark := tx.mark()
	e := &schema.Element{ID: o.ID, Kind: schema.KindColumn, Parent: o.In, Name: o.Name, Def: tx.sharedColumn(&o.Def)}
	integer, isSerial := o.Def.Type.Serial()
	if isSerial || o.Def.Identity != "" {
		e = e.Clone()
	}
	column := e.Column()
	if err := o.check(tx, e, isSerial); err != nil {
		return err
	}
	var sequence schema.ID
	if isSerial || column.Identity != "" {
		sequence, column.NotNull = tx.derive(e.ID, "sequence"), true
	}
	if isSerial {
		column.Type, column.Default = integer, pgsql.Nextval(sequence)
	}
	if err := tx.create(e); err != nil {
		return err
	}
	if o.Before != 0 {
		columns := schema.IDs(tx.Columns(o.In))
		for _, id := range columns[slices.Index(columns, o.Before) : len(columns)-1] {
			tx.edit(id, func(e *schema.Element) { e.Rank = 0 })
		}
	}
	if sequence != 0 {
		if err := o.Sequence.create(tx, sequence, e); err != nil {
			return err
		}
	}
	if _, err := tx.copyToChildren(e); err != nil {
		return err
	}
	tx.writeCreated(mark, e)
	return nil
}

func (o *AddColumn) check(tx *Tx, e *schema.Element, isSerial bool) error {
	sources := 0
	for _, given := range [...]bool{isSerial, o.Def.Identity != "", !o.Def.Default.IsZero(), !o.Def.Generated.IsZero()} {
		if given {
			sources++
		}
	}
	switch parent := tx.Get(o.In); {
	case sources > 1:
		return tx.invalid(e, "can have only one of a default, an identity, a generated expression and a serial type")
	case parent.Kind == schema.KindComposite && (sources > 0 || o.Def.NotNull):
		return tx.invalid(e, "is in a composite type, so it has only a type and a collation")
	case parent.Kind == schema.KindTable && parent.Table().PartitionOf != 0:
		return violation(RuleInherited, parent.ID, "%s is a partition, and has its parent's columns", parent.Name)
	case o.Def.Identity != "" && (tx.Engine < 17 || !parent.IsPartitioned()) && len(tx.ChildTables(o.In)) > 0:
		return tx.invalid(e, "cannot be added as an identity column while its table has child tables: add it NOT NULL, then use AddIdentity")
	case o.Def.Type.Element == o.In:
		return tx.invalid(e, "cannot be of the type that holds it")
	case tx.CountChildren(o.In) >= maxColumns && len(tx.Columns(o.In)) >= maxColumns:
		return tx.invalid(parent, "has the %d columns that PostgreSQL allows", maxColumns)
	}
	return cmp.Or(tx.needsEngine(o.Def.Virtual, 18, "a virtual generated column"), tx.checkGenerated(e, o.Def.Generated))
}
