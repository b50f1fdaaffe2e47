package ops

import "example.com/retrofit/core/schema"

// CreateTable makes a table with no columns yet.
type CreateTable struct {
	Birth
	ReferenceData, Unlogged bool
	Storage                 schema.Storage
}

func (*CreateTable) About() About {
	return About{"CreateTable", CategoryTable, "Makes an empty table. AddColumn gives it columns."}
}

func (*CreateTable) Rolling() Rolling { return inExpand("") }

func (o *CreateTable) Slots(s *Slots) {
	o.inSchema(s)
	s.Flag("reference_data", &o.ReferenceData, "its rows are reference data, kept with the schema")
	s.Flag("unlogged", &o.Unlogged, "its rows are not written to the WAL, and do not survive a crash")
	s.Storage(&o.Storage, true)
}

func (o *CreateTable) Run(tx *Tx) error {
	def := &schema.Table{ReferenceData: o.ReferenceData, Unlogged: o.Unlogged, Storage: o.Storage}
	return tx.createAlone(&schema.Element{ID: o.ID, Kind: schema.KindTable, Parent: o.In, Name: o.Name, Def: def})
}
