package pgsql

import "example.com/retrofit/core/pgsql/syntax"

// token returns the token at a node's location, or -1 for a node that the grammar made up.
func (b *binding) token(location int32) int {
	if location < b.offset {
		return -1
	}
	b.reach = b.Index(location - b.offset)
	return b.reach
}

// claim finds the next token from b.reach on that passes a test and has not been claimed.
func (b *binding) claim(passes func(i int) bool) int {
	for i := b.reach; i < b.Len(); i++ {
		if passes(i) && b.take(i) {
			b.reach = i
			return i
		}
	}
	return b.Len()
}

// take claims a token, and reports false if it was claimed before.
func (b *binding) take(i int) bool {
	if b.claimed == nil {
		b.claimed = map[int]bool{}
	}
	free := !b.claimed[i]
	b.claimed[i] = true
	return free
}

// clauseEnd returns the token that ends the select-list or FROM item that starts at i. Any of the given words also ends
// it.
func (b *binding) clauseEnd(i int, more ...string) int {
	stops := append(more, ",", ";", "from", "into", "where", "group", "having", "window", "order", "limit", "offset",
		"fetch", "for", "union", "intersect", "except", "on", "returning")
	for {
		i = b.Until(i, stops...)
		before, word := b.Get(i-1), b.Get(i)
		if word.Kind != syntax.WordToken || !before.IsAny(".", "as", "within", "collation") && !(word.Is("from") && before.IsAny("distinct", "rows")) {
			return i
		}
		i++
	}
}
