package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/code"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// User is something that names an element: another element, a routine's body, a model or a query.
type User struct {
	// Name starts with its kind, as in "view recent".
	Name string
	// Place is the line that names the element, where there is one.
	diag.Place
	// Perhaps says that it only mentions the name, in a string or in code that cannot be bound.
	Perhaps bool
}

// Users lists all that names an element at the head. With an error, it lacks the models or the queries that cannot be read.
func (d *Draft) Users(id schema.ID) (users []User, err error) {
	c := d.History().Catalog
	e := c.Get(id)
	if e == nil {
		return nil, nil
	}
	for _, dependent := range c.Dependents(id, schema.AnyKind) {
		users = append(users, User{Name: c.Describe(dependent)})
	}
	for _, use := range pgsql.RoutinesNaming(c, e) {
		user := User{Name: c.Describe(use.User), Perhaps: !use.Bound}
		if use.User.Routine() != nil {
			user.Place = code.LineAt(use.User.Routine().Body, use.At)
		}
		users = append(users, user)
	}
	set, err := d.Models()
	if err != nil {
		return users, err
	}
	for _, m := range set.Models {
		bound, err := m.Parsed().Bind(pgsql.Binder{Catalog: c, SearchPath: d.modelSearchPath()})
		if err != nil {
			continue // BrokenModels reports it
		}
		var offsets []int
		bound.Reads(func(read schema.ID, offset int) {
			if read == id {
				offsets = append(offsets, offset)
			}
		})
		if offsets != nil {
			users = append(users, User{Name: "model " + m.Name, Place: m.QueryPlace(slices.Min(offsets))})
		}
	}
	queries, err := d.Queries()
	for _, place := range queries.Naming(c, e) {
		users = append(users, User{Name: "query " + strings.TrimSuffix(place.File, ".sql"), Place: place})
	}
	return users, err
}
