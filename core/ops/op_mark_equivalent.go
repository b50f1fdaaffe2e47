package ops

import "example.com/retrofit/core/schema"

// MarkEquivalent records the user's answer that two ways of writing an expression mean the same.
type MarkEquivalent struct {
	On              schema.ID
	Spelling, Forms string
}

func (*MarkEquivalent) About() About {
	return About{"MarkEquivalent", CategoryLog, "Records that another spelling of an element's SQL means the same, so that drift does not ask again. Made by drift; it changes no schema."}
}

func (*MarkEquivalent) Rolling() Rolling { return inExpand("") }

func (o *MarkEquivalent) Slots(s *Slots) {
	s.Element("on", &o.On, schema.AnyKind, "the element")
	s.Text("spelling", &o.Spelling, "the other spelling, for people to read")
	s.Text("forms", &o.Forms, "the two canonical forms").internal()
}

func (*MarkEquivalent) Run(*Tx) error { return nil }
