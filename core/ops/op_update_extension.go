package ops

import (
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// UpdateExtension moves an extension to another version.
type UpdateExtension struct {
	On      schema.ID
	Version string
}

func (*UpdateExtension) About() About {
	return About{"UpdateExtension", CategorySchema, "Moves an extension to another version. The reverse works only where the extension has a path back."}
}

func (*UpdateExtension) Rolling() Rolling { return inExpand("") }

func (o *UpdateExtension) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindExtension, "the extension")
	s.Text("version", &o.Version, "its new version, if not the server's default")
}

func (o *UpdateExtension) Run(tx *Tx) error {
	tx.inverse(&UpdateExtension{o.On, tx.Get(o.On).Extension().Version})
	tx.edit(o.On, func(e *schema.Element) { e.Extension().Version = o.Version })
	tx.write(func(w *Script) {
		w.step(nil, w.Alter(o.On)+" UPDATE"+w.If(o.Version != "", " TO %v", ddl.Literal(o.Version)))
	})
	return nil
}
