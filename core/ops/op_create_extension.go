package ops

import "example.com/retrofit/core/schema"

// CreateExtension installs an extension.
type CreateExtension struct {
	Birth
	Def schema.Extension
}

func (*CreateExtension) About() About {
	return About{"CreateExtension", CategorySchema, "Installs an extension. Names of its members are left as written."}
}

func (*CreateExtension) Rolling() Rolling { return inExpand("") }

func (o *CreateExtension) Slots(s *Slots) {
	o.inSchema(s)
	s.Text("version", &o.Def.Version, "its version, if not the server's default")
	s.Name("home", &o.Def.Home, "the schema for its members, if that has no oplog").optional()
}

func (o *CreateExtension) Run(tx *Tx) error {
	for _, home := range tx.Children(0, schema.KindSchema) {
		if installed := tx.Find(home.ID, schema.KindExtension, o.Name); installed != nil {
			return violation(RuleUniqueName, installed.ID, "%s already exists", tx.Describe(installed))
		}
	}
	return tx.createAlone(o.element(schema.KindExtension, &o.Def))
}
