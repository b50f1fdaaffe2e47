package ops

import (
	"slices"

	"example.com/retrofit/core/schema"
)

// Restore is the inverse of a drop: it puts elements back as they were, less their rows.
// It brings dead ids back to life, so it is in no log and not in the catalog of operators.
type Restore struct {
	// Elements are the versions to put back, parents first.
	Elements []*schema.Element
}

// restorable makes the inverse of what was done since a mark a Restore.
func (tx *Tx) restorable(mark int) {
	if tx.script == nil {
		return
	}
	var elements []*schema.Element
	for _, change := range slices.Backward(tx.changes[mark:]) {
		elements = append(elements, change.Before)
	}
	tx.inverse(&Restore{elements})
}

func (*Restore) About() About { return About{"Restore", CategoryRaw, "Makes dropped elements again."} }
func (*Restore) Slots(*Slots) {}

func (o *Restore) Run(tx *Tx) error {
	mark := tx.mark()
	for _, e := range o.Elements {
		if tx.Get(e.ID) == nil {
			if err := tx.checkName(e); err != nil {
				return err
			}
		}
		tx.put(e)
	}
	tx.write(func(w *Script) { w.build(tx.bornSince(mark)) })
	return nil
}
