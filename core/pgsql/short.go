package pgsql

import (
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// A schema repeats its short clauses, such as bigint and now(), thousands of times. A tree depends
// on its text alone and binding never changes it, so each of those is parsed once.
var shortTrees = treeMemo{trees: map[framed]*pg.Node{}}

const (
	shortClauseBytes = 80
	mostShortTrees   = 2048
)

type framed struct{ frame, text string }

type treeMemo struct {
	sync.RWMutex
	trees map[framed]*pg.Node
}

func (m *treeMemo) get(key framed) *pg.Node {
	m.RLock()
	defer m.RUnlock()
	return m.trees[key]
}

func (m *treeMemo) put(key framed, tree *pg.Node) {
	if len(key.text) > shortClauseBytes {
		return
	}
	m.Lock()
	defer m.Unlock()
	if len(m.trees) == mostShortTrees {
		clear(m.trees)
	}
	m.trees[framed{key.frame, strings.Clone(key.text)}] = tree
}
