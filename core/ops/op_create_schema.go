package ops

import "example.com/retrofit/core/schema"

// CreateSchema makes the root element of a log.
type CreateSchema struct {
	ID   schema.ID
	Name string
}

func (*CreateSchema) About() About {
	return About{"CreateSchema", CategorySchema, "Makes a schema, and starts its oplog. The schema public is taken to exist already."}
}

func (*CreateSchema) Rolling() Rolling { return inExpand("") }

func (o *CreateSchema) Slots(s *Slots) {
	s.Mint("id", &o.ID)
	s.Name("name", &o.Name, "its name")
}

func (o *CreateSchema) Run(tx *Tx) error {
	def := &schema.Schema{OpenByDefault: o.Name == "public" && tx.Engine == 14, LogsSequences: tx.Engine == 14}
	return tx.createAlone(&schema.Element{ID: o.ID, Kind: schema.KindSchema, Name: o.Name, Def: def})
}
