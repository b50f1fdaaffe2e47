package ops

import "example.com/retrofit/core/schema"

// Counter returns the sequence that an op leaves past the values of a column, and that column, as a catalog after the op has them.
// Both are nil for any other op, and where the sequence no longer numbers the column.
func Counter(c *schema.Catalog, op Op) (sequence, column *schema.Element) {
	switch o := op.(type) {
	case *AddIdentity:
		if !o.KeepCounter {
			column = c.Get(o.On)
		}
	case *SetDefault:
		if o.Advance {
			column = c.Get(o.On)
		}
	case *SetSequenceColumn:
		if !o.KeepCounter {
			column = c.Get(o.Column)
		}
		sequence = c.Get(o.On)
		if sequence == nil || sequence.Sequence().OwnedBy != o.Column {
			return nil, nil
		}
	case *SerialToIdentity:
		column = c.Get(o.On)
	case *IdentityToSerial:
		column = c.Get(o.On)
	}
	switch {
	case column == nil || !isInteger(Underlying(c, column.Column().Type)):
		return nil, nil
	case sequence != nil:
	case column.Column().Identity != "":
		sequence = c.OwnedSequence(column.ID)
	default:
		sequence = NumberingSequence(c, column)
	}
	if sequence == nil {
		return nil, nil
	}
	return sequence, column
}
