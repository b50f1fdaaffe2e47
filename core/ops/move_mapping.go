package ops

import "example.com/retrofit/core/schema"

// mapping maps elements to their replacements. An element that is not in it maps to itself.
type mapping map[schema.ID]schema.ID

func (m mapping) to(id schema.ID) schema.ID {
	if other, ok := m[id]; ok {
		return other
	}
	return id
}

func (m mapping) all(ids []schema.ID) []schema.ID {
	mapped := make([]schema.ID, len(ids))
	for i, id := range ids {
		mapped[i] = m.to(id)
	}
	return mapped
}

func (m mapping) has(id schema.ID) bool { return m[id] != 0 }

func (m mapping) reversed() mapping {
	back := make(mapping, len(m))
	for from, to := range m {
		back[to] = from
	}
	return back
}

func (m mapping) sql(sql schema.SQL) schema.SQL {
	schema.Remapper(m.to).VisitSQL(&sql)
	return sql
}

func zip(from, to []schema.ID) mapping {
	m := make(mapping, len(from))
	for i, id := range from {
		m[id] = to[i]
	}
	return m
}
