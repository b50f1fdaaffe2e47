package syntax

// StandsAlone reports whether the name that ends at a token is a value by itself, as a relation's is where it means a whole row.
func (ts Tokens) StandsAlone(i int) bool {
	start := i
	for ts.Get(start - 1).Is(".") {
		start -= 2
	}
	after := ts.Get(i + 1)
	return ts.Get(start-1).IsAny("(", ",") && after.IsAny(")", ",") || after.Is("::")
}

// UsesWholeRow reports whether a relation's name, or an alias of it, stands alone, as in to_jsonb(t).
func (ts Tokens) UsesWholeRow(relation string) bool {
	names := map[string]bool{relation: true}
	for i, t := range ts.List {
		alias := ts.Get(i + 1)
		if alias.Is("as") {
			alias = ts.Get(i + 2)
		}
		if t.IsName() && t.Name() == relation && alias.IsName() {
			names[alias.Name()] = true
		}
	}
	for i, t := range ts.List {
		if t.IsName() && names[t.Name()] && ts.StandsAlone(i) {
			return true
		}
	}
	return false
}
