package inspect

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// object is a row of a system catalog, as "catalog oid/row oid".
type object string

// statement is one row of a query: its phase, the object that it makes or is about, and its SQL.
type statement struct {
	phase  int
	object object
	sql    string
}

// Statements up to this phase make objects that can depend on each other in any order, so pg_depend
// orders them. Those of a later phase, such as indexes, need only the phases before theirs.
const lastGraphPhase = 9

// Statements up to this phase complete the tables: their partitions, indexes and constraints.
const lastConstraintPhase = 17

// Statements from this phase on, such as comments and grants, are about an object, and are dropped unless an earlier one made it.
const firstPropertyPhase = 30

type script struct {
	statements []statement
	needs      map[object][]object
	// partOf leads from an object that PostgreSQL makes by itself, such as a row type, to the one it is part of.
	partOf map[object]object
	made   map[object]bool
}

func newScript() *script {
	return &script{needs: map[object][]object{}, partOf: map[object]object{}, made: map[object]bool{}}
}

func (s *script) depend(dependencies [][][]byte) {
	for _, row := range dependencies {
		if string(row[2]) == "i" {
			s.partOf[object(row[0])] = object(row[1])
		}
	}
	for _, row := range dependencies {
		if from, to := s.whole(object(row[0])), s.whole(object(row[1])); from != to {
			s.needs[from] = append(s.needs[from], to)
		}
	}
}

func (s *script) whole(o object) object {
	for hops := 0; s.partOf[o] != "" && hops < len(s.partOf); hops++ {
		o = s.partOf[o]
	}
	return o
}

func (s *script) add(rows [][][]byte) {
	for _, row := range rows {
		phase, _ := strconv.Atoi(string(row[0]))
		sql := string(row[2])
		if len(row) > 3 && row[3] != nil {
			sql = withColumnAliases(sql, string(row[3]))
		}
		s.statements = append(s.statements, statement{phase, object(row[1]), sql})
	}
}

// take removes the statements up to a phase, and joins them: by phase, then in the order that
// their queries gave, each after what it needs.
func (s *script) take(phase int) string {
	slices.SortStableFunc(s.statements, func(a, b statement) int { return cmp.Compare(a.phase, b.phase) })
	count := sort.Search(len(s.statements), func(i int) bool { return s.statements[i].phase > phase })
	taken := s.statements[:count]
	s.statements = s.statements[count:]
	pending, size := map[object]string{}, 0
	for _, st := range taken {
		if st.phase <= lastGraphPhase {
			pending[st.object] = st.sql
		}
		if st.phase < firstPropertyPhase {
			s.made[st.object] = true
		}
		size += len(st.sql) + 2
	}
	var ddl strings.Builder
	ddl.Grow(size)
	write := func(sql string) {
		if sql != "" {
			ddl.WriteString(sql)
			ddl.WriteString(";\n")
		}
	}
	var visit func(o object)
	visit = func(o object) {
		if sql, ok := pending[o]; ok {
			delete(pending, o)
			for _, need := range s.needs[o] {
				visit(need)
			}
			write(sql)
		}
	}
	for _, st := range taken {
		if st.phase <= lastGraphPhase {
			visit(st.object)
		} else if s.made[st.object] || s.made[s.whole(st.object)] {
			write(st.sql)
		}
	}
	return ddl.String()
}
