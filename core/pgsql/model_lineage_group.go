package pgsql

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql/syntax"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// outputReferences finds the lone names in ORDER BY, DISTINCT ON and GROUP BY that stand for a column of the select list.
func outputReferences(s *pg.SelectStmt, scope *traceScope, columns ModelColumns) map[*pg.ColumnRef]ModelColumn {
	found := map[*pg.ColumnRef]ModelColumn{}
	for _, ref := range sortNames(s) {
		if c, ok := columns.known(loneName(ref)); ok {
			found[ref] = c
		}
	}
	for _, ref := range groupNames(s.GroupClause) {
		_, isInput := scope.all.known(loneName(ref)) // which GROUP BY prefers
		if c, ok := columns.known(loneName(ref)); ok && !isInput && !selectListReads(s, c.Name) {
			found[ref] = c
		}
	}
	return found
}

func loneName(ref *pg.ColumnRef) string {
	if len(ref.GetFields()) != 1 {
		return ""
	}
	return ref.Fields[0].GetString_().GetSval()
}

func sortNames(s *pg.SelectStmt) (refs []*pg.ColumnRef) {
	for _, node := range slices.Concat(s.SortClause, s.DistinctClause) {
		if ref := cmp.Or(node.GetSortBy().GetNode(), node).GetColumnRef(); loneName(ref) != "" {
			refs = append(refs, ref)
		}
	}
	return refs
}

func groupNames(items []*pg.Node) (refs []*pg.ColumnRef) {
	for _, node := range items {
		if loneName(node.GetColumnRef()) != "" {
			refs = append(refs, node.GetColumnRef())
		}
		refs = slices.Concat(refs, groupNames(node.GetGroupingSet().GetContent()), groupNames(node.GetRowExpr().GetArgs()))
	}
	return refs
}

// selectListReads reports whether the select list uses an input column of that name.
func selectListReads(s *pg.SelectStmt, name string) (reads bool) {
	for _, target := range s.TargetList {
		syntax.Walk(target, func(node syntax.Tree) bool {
			if ref, ok := node.(*pg.ColumnRef); ok && last(syntax.Strings(ref.Fields)) == name {
				reads = true
			}
			return !reads
		})
	}
	return reads
}

// computedOverGroup reports whether the i-th item of a grouped select list calls a function and is not itself grouped by.
func (t *tracer) computedOverGroup(s *pg.SelectStmt, i int) (calls bool) {
	target := s.TargetList[i].GetResTarget()
	for _, group := range s.GroupClause {
		byName := target.Name != "" && loneName(group.GetColumnRef()) == target.Name
		if byName || int(group.GetAConst().GetIval().GetIval()) == i+1 || sameTree(group, target.Val) {
			return false
		}
	}
	syntax.Walk(target.Val, func(node syntax.Tree) bool {
		_, isCall := node.(*pg.FuncCall)
		calls = calls || isCall
		return !calls
	})
	return calls
}
