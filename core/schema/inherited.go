package schema

import "slices"

// Inherited returns those of a column's settings that its copy in a new partition or heir starts with.
func (o Options) Inherited() Options {
	kept := slices.DeleteFunc(slices.Clone(o), func(option Option) bool { return option.Name != "storage" && option.Name != "compression" })
	if len(kept) == 0 {
		return nil
	}
	return kept
}
