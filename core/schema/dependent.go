package schema

// FindDependent returns any one element that refers to id and passes a test, or nil. It costs less than Dependents.
func (c *Catalog) FindDependent(id ID, passes func(*Element) bool) *Element {
	if n := c.nodes[id]; n != nil {
		for _, dependent := range n.dependents {
			if e := c.Get(dependent); passes(e) {
				return e
			}
		}
	}
	return nil
}
