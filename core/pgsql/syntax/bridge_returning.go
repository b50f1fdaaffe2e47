package syntax

import (
	"bytes"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// mergeList is the RETURNING list of a MERGE, as a SELECT whose locations are the statement's.
type mergeList struct {
	// target is where the MERGE names its table.
	target int
	query  string
}

// liftMergeLists takes each MERGE's RETURNING out of the text. It comes last, since a list may hold other forms.
func (b *bridge) liftMergeLists() {
	for i := range b.List {
		if !b.Match(i, "merge", "into") {
			continue
		}
		from := b.Until(i, "returning", ";")
		to := b.Until(from, ";")
		if !b.Get(from).Is("returning") || to == from+1 {
			continue
		}
		b.overwrite(from, from+1, "SELECT")
		start := b.Get(from).At
		query := append(bytes.Repeat([]byte{' '}, start), b.text[start:b.Get(to-1).End()]...)
		b.mergeLists = append(b.mergeLists, mergeList{b.Get(i + 2).At, string(query)})
		b.replace(MergeReturning, from, to, "")
	}
}

// restoreMergeLists gives each MERGE its list, as a last WHEN clause whose command is SELECT.
func (b *bridge) restoreMergeLists(trees []*pg.RawStmt, into *arena) *Error {
	for _, list := range b.mergeLists {
		query, f := runParser(list.query, into)
		if f != nil {
			return f
		}
		var owner *pg.MergeStmt
		for _, raw := range trees {
			Walk(raw.Stmt, func(t Tree) bool {
				if n, ok := t.(*pg.MergeStmt); ok && int(n.Relation.Location) >= list.target && (owner == nil || n.Relation.Location < owner.Relation.Location) {
					owner = n
				}
				return true
			})
		}
		if owner != nil {
			clause := &pg.MergeWhenClause{CommandType: CMD_SELECT, TargetList: query[0].Stmt.GetSelectStmt().GetTargetList()}
			owner.MergeWhenClauses = append(owner.MergeWhenClauses, &pg.Node{Node: &pg.Node_MergeWhenClause{MergeWhenClause: clause}})
		}
	}
	return nil
}
