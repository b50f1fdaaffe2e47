package typing

// LacksCast reports whether PostgreSQL is known to have no cast between two types, not even an explicit one.
func (r Rules) LacksCast(from, to Type) bool {
	if from, to = r.Underlying(from), r.Underlying(to); from.Array && to.Array {
		return r.LacksCast(from.Item(), to.Item())
	}
	return r.Understands(from) && r.Understands(to) && findCast(from, to).context == 0 && !r.CallIsCast(from, to)
}
