package pgsql

import (
	"strings"
	"sync"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// A schema repeats its short clauses, such as bigint and now(), thousands of times. These caches hold only what
// depends on text alone, never on a catalog, so nothing in them can go stale.
var (
	// plainDefaults is keyed by type and text.
	plainDefaults memo[schema.SQL]
	plainTypes    memo[schema.Type]
)

const (
	shortClauseBytes = 80
	mostRemembered   = 2048
)

type memoKey struct{ context, text string }

type memo[V any] struct {
	mutex  sync.RWMutex
	values map[memoKey]V
}

func (m *memo[V]) get(context, text string) (V, bool) {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	value, ok := m.values[memoKey{context, text}]
	return value, ok
}

func (m *memo[V]) put(context, text string, value V) {
	if len(text) > shortClauseBytes {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.values == nil || len(m.values) == mostRemembered {
		m.values = map[memoKey]V{}
	}
	m.values[memoKey{context, strings.Clone(text)}] = value
}

// isCoreType reports whether a type is PostgreSQL's own, which no element can hide.
func isCoreType(base string) bool { return typing.IsBuiltin(base) && !typing.IsExtensionType(base) }

// isPlainDefault reports whether a default is a constant or the time, with no name that could refer to an element.
func (b *binding) isPlainDefault() bool {
	plainType := func(t schema.Type) bool {
		base := t.Parts().Base
		return t.Element == 0 && isCoreType(base) && !namesObject(base) && !strings.Contains(t.Text, ".")
	}
	first, end := b.Get(0), 1
	if b.Match(0, "now", "(", ")") {
		end = 3
	} else if first.Kind != syntax.StringToken && first.Kind != syntax.NumberToken && !first.IsAny("true", "false", "null", "current_timestamp") {
		return false
	}
	cast := b.Get(end).Is("::") && b.TypeEnd(end+1) == b.Len() && plainType(schema.Type{Text: b.Cut(end+1, b.Len())})
	return (end == b.Len() || cast) && plainType(b.site.Type)
}
