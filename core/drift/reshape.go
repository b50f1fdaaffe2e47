package drift

import "example.com/retrofit/core/schema"

func (a *asker) askTables() { a.decide(a.renames(schema.KindTable)) }

func (a *asker) moves(*schema.Element) []*candidate { return nil }
