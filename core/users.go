package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/code"
	"example.com/retrofit/core/model/impact"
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
		if use.User.Routine() != nil && use.User.Routine().Body != "" {
			user.Place = code.LineAt(use.User.Routine().Body, use.At)
		}
		users = append(users, user)
	}
	models, err := d.modelsReading(id)
	users = append(users, models...)
	if err != nil || len(d.config.Project.Queries) == 0 {
		return users, err
	}
	queries, err := d.Queries()
	for _, place := range queries.Naming(code.NewFinder(d.History()), e) {
		users = append(users, User{Name: "query " + strings.TrimSuffix(place.File, ".sql"), Place: place})
	}
	return users, err
}

// modelsReading lists the models that read an element, those that still have its old name included.
func (d *Draft) modelsReading(id schema.ID) (users []User, err error) {
	set, err := d.Models()
	if err != nil {
		return nil, err
	}
	broken, err := d.BrokenModels(impact.Unknown)
	if err != nil {
		return nil, err
	}
	offsetsIn := func(query *pgsql.ModelQuery) (offsets []int) {
		if bound, err := query.Bind(pgsql.Binder{Catalog: d.History().Catalog, SearchPath: d.modelSearchPath()}); err == nil {
			bound.Reads(func(read schema.ID, offset int) {
				if read == id {
					offsets = append(offsets, offset)
				}
			})
		}
		return offsets
	}
	for _, m := range set.Models {
		at := slices.IndexFunc(broken, func(b impact.Broken) bool { return b.Model == m.Name && b.Repaired != nil })
		if at >= 0 && offsetsIn(broken[at].Repaired) != nil {
			users = append(users, User{Name: "model " + m.Name, Place: broken[at].Place})
		} else if offsets := offsetsIn(m.Parsed()); offsets != nil {
			users = append(users, User{Name: "model " + m.Name, Place: m.QueryPlace(slices.Min(offsets))})
		}
	}
	return users, nil
}
