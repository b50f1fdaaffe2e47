package build

import (
	"fmt"
	"slices"
	"testing"
)

// Queries are compiled in groups, where one that fails cuts off those after it.
func TestAPlanFailsOnlyTheBrokenAmongManyModels(t *testing.T) {
	f := newFixture(t)
	var want []string
	for i := range 70 {
		name, selected := fmt.Sprintf("m%02d", i), fmt.Sprintf("kwh AS c%d", i)
		switch {
		case slices.Contains([]int{0, 7, 8, 31, 69}, i):
			selected, want = "missing", append(want, name)
		case i == 20 || i == 40:
			selected, want = "1 / 0 AS n", append(want, name) // only the planner finds this
		}
		f.with(name, "MODEL (materialized table); SELECT "+selected+" FROM feed")
	}
	plan, err := Preview(t.Context(), f.conn, f.set(), Options{Target: dev, CheckPrivileges: true})
	f.ok(err)
	var failed []string
	for i, step := range plan.Steps {
		if step.Problem() != nil {
			failed = append(failed, step.Model)
		} else if names := step.selects.Names(); !slices.Equal(names, []string{fmt.Sprint("c", i)}) {
			t.Errorf("%s has the columns %v", step.Model, names)
		}
	}
	if !slices.Equal(failed, want) {
		t.Errorf("%v fail, want %v", failed, want)
	}
}
