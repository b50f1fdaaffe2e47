package ops

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// CreateSchema makes the root element of a log.
type CreateSchema struct {
	ID   schema.ID
	Name string
	// Anew is for a public that is not the one that the database came with.
	Anew bool
}

func (*CreateSchema) About() About {
	return About{"CreateSchema", CategorySchema, "Makes a schema, and starts its oplog. The schema public is taken to exist already."}
}

func (*CreateSchema) Rolling() Rolling { return inExpand("") }

func (o *CreateSchema) Slots(s *Slots) {
	s.Mint("id", &o.ID)
	s.Name("name", &o.Name, "its name")
	s.Flag("anew", &o.Anew, "public has been renamed, so scripts create this one, with no grants and no comment")
}

func (o *CreateSchema) Run(tx *Tx) error {
	if o.Anew && o.Name == schema.Public {
		return o.createPublic(tx)
	}
	def := &schema.Schema{OpenByDefault: o.Name == "public" && tx.Engine == 14, LogsSequences: tx.Engine == 14}
	return tx.createAlone(&schema.Element{ID: o.ID, Kind: schema.KindSchema, Name: o.Name, Def: def})
}

func (o *CreateSchema) createPublic(tx *Tx) error {
	def := &schema.Schema{Anew: true, Uncommented: true, OpenByDefault: tx.Engine == 14, LogsSequences: tx.Engine == 14}
	if err := tx.create(&schema.Element{ID: o.ID, Kind: schema.KindSchema, Name: o.Name, Def: def}); err != nil {
		return err
	}
	e := tx.edit(o.ID, func(e *schema.Element) {
		e.Grants = slices.DeleteFunc(slices.Clone(e.Grants), func(g schema.Grant) bool { return slices.Contains(e.BuiltinGrants(), g) })
	})
	tx.write(func(w *Script) { w.step(e, w.F("CREATE SCHEMA %v", e)) })
	tx.inverse(Dropping(e))
	return nil
}
