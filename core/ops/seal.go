package ops

// Seal freezes the ops before it. Package oplog writes and verifies it; to replay it is nothing.
type Seal struct{ From, To, Digest string }

func (*Seal) About() About {
	return About{"Seal", CategoryLog, "Records a digest of the ops before it, so that any change to them shows. Made by op seal."}
}

func (o *Seal) Slots(s *Slots) {
	s.Text("from", &o.From, "the first op that it covers").internal()
	s.Text("to", &o.To, "the last").internal()
	s.Text("digest", &o.Digest, "the Merkle root over them").internal()
}

func (*Seal) Run(*Tx) error { return nil }
