package ops

import "example.com/retrofit/core/schema"

// plainColumn is the whole definition of a column that refers to no element but its type.
type plainColumn struct {
	typ     schema.Type
	notNull bool
	// The text of the default, and its canonical form.
	text    string
	version int
	digest  uint64
}

// sharedColumn returns a copy of a definition, which must not be changed. Columns are most of a schema,
// and most are alike, such as bigint NOT NULL: those get the same copy.
func (tx *Tx) sharedColumn(def *schema.Column) *schema.Column {
	value := &def.Default
	plain := def.Collation == "" && def.NotNullName == "" && def.Identity == "" && def.Generated.IsZero() && !def.Virtual &&
		len(def.Settings)+len(value.Refs)+len(value.Outputs)+len(value.Canon.Uses) == 0
	if !plain {
		return new(*def)
	}
	key := plainColumn{def.Type, def.NotNull, value.Text, value.Canon.Version, value.Canon.Digest}
	shared := tx.columns[key]
	if shared == nil {
		shared = new(*def)
		if tx.columns == nil {
			tx.columns = map[plainColumn]*schema.Column{}
		}
		tx.columns[key] = shared
	}
	return shared
}
