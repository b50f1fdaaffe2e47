package ops

import "example.com/retrofit/core/base/diag"

// Seal freezes the ops before it. Package oplog writes and verifies it; replay ignores it.
type Seal struct {
	From, To, Digest, Records string
	Ops                       Number
}

func (*Seal) About() About {
	return About{"Seal", CategoryLog, "Records a digest of the ops before it, so that any change to them shows. Made by op seal."}
}

func (*Seal) Rolling() Rolling { return inExpand("") }

func (o *Seal) Slots(s *Slots) {
	s.Text("from", &o.From, "the first op that it covers").internal()
	s.Text("to", &o.To, "the last").internal()
	s.Number("ops", &o.Ops, "how many they are").internal()
	s.Text("digest", &o.Digest, "the Merkle root over them").internal()
	s.Text("records", &o.Records, "the digest of the transition and cleanse records that they anchor").internal()
}

// Run refuses a Seal that was added like any other op: only op seal computes a digest that verifies.
func (o *Seal) Run(*Tx) error {
	if o.Digest == "" {
		return diag.Refuse(BadArgument, "a Seal is not added as other ops are").WithHint("retrofit op seal")
	}
	return nil
}
