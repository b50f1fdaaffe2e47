package ops

import "example.com/retrofit/core/schema"

// MarkData is the anchor of the data records that one capture made.
type MarkData struct {
	In schema.ID
	// Uses are the records' tables in other schemas. Naming them orders this op against those schemas' logs.
	Uses []schema.ID
}

func (*MarkData) About() About {
	return About{"MarkData", CategoryLog, "Anchors data records at this point of the log. It changes no schema."}
}

func (*MarkData) Rolling() Rolling {
	return inExpand("Records that follow a cast of contract, or that read a column which it drops, have no rolling form.").slow()
}

func (o *MarkData) Slots(s *Slots) {
	s.Home(&o.In)
	s.Elements("uses", &o.Uses, schema.AnyRelation, "the tables of other schemas that the records name").internal()
}

func (*MarkData) Run(*Tx) error { return nil }
