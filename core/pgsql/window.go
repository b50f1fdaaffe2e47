package pgsql

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"example.com/retrofit/core/pgsql/typing"
)

// The bits of a window's frame options that say only how the frame was written, and the frame that is the default.
const (
	frameText    = 0x1 | 0x10
	defaultFrame = 0x2 | 0x20 | 0x400
)

// window binds OVER. A named window is written out.
func (b *binding) window(n *pg.WindowDef) *term {
	if n == nil {
		return nil
	}
	if named := b.scope.windows[n.Name]; named != nil {
		return named
	}
	partition, order := b.exprs(n.PartitionClause), make([]*term, len(n.OrderClause))
	for i, key := range n.OrderClause {
		order[i] = sortKey(key.GetSortBy(), b.expr(key.GetSortBy().Node))
	}
	if base := b.scope.windows[n.Refname]; base != nil {
		partition, order = base.args[0].args, append(slices.Clip(base.args[1].args), order...)
	}
	t := newTerm("window", newTerm("partition", partition...), newTerm("order", order...))
	for _, offset := range []*term{b.expr(n.StartOffset), b.expr(n.EndOffset)} {
		if offset != nil && offset.typ == typing.Untyped {
			offset = b.cast(offset, typing.Type{Base: "interval"})
		}
		t.args = append(t.args, offset)
	}
	if frame := n.FrameOptions &^ frameText; frame != defaultFrame {
		t.detail = strconv.Itoa(int(frame))
	}
	return t
}
