package schema

import "slices"

// Storage is how a relation or an index is kept.
type Storage struct {
	// Method is the access method, where it is not the default.
	Method     string
	Options    Options
	Tablespace string
}

func (s *Storage) storage() *Storage { return s }

// Storage returns the storage of a relation, index or key, or nil for another kind.
func (e *Element) Storage() *Storage {
	if def, ok := e.Def.(interface{ storage() *Storage }); ok {
		return def.storage()
	}
	return nil
}

// Option is one parameter with its value as PostgreSQL stores it, such as toast.autovacuum_enabled and false.
type Option struct{ Name, Value string }

// Options keep the order in which they were set, as PostgreSQL's do.
type Options []Option

// Get returns an option's value.
func (o Options) Get(name string) (string, bool) {
	for _, option := range o {
		if option.Name == name {
			return option.Value, true
		}
	}
	return "", false
}

// Without returns a copy that lacks the named options.
func (o Options) Without(names ...string) Options {
	var kept Options
	for _, option := range o {
		if !slices.Contains(names, option.Name) {
			kept = append(kept, option)
		}
	}
	return kept
}

// With returns a copy in which the given options are set.
func (o Options) With(set ...Option) Options {
	for _, option := range set {
		o = append(o.Without(option.Name), option)
	}
	return o
}

// Inherited returns those of a column's settings that its copy in a new partition or child table starts with.
func (o Options) Inherited() Options {
	kept := slices.DeleteFunc(slices.Clone(o), func(option Option) bool { return option.Name != "storage" && option.Name != "compression" })
	if len(kept) == 0 {
		return nil
	}
	return kept
}
