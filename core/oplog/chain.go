package oplog

import "slices"

// diagnosed follows the prev slots of a log that is not yet shared: it finds the chain errors and puts the lines in chain order.
func (l *Log) diagnosed() *Log {
	chained := 0
	for chained < len(l.lines) && l.lines[chained].Prev == l.before(chained) {
		chained++
	}
	x := l.index()
	if chained == len(l.lines) && len(x.repeats) == 0 {
		return l
	}
	trunk := chained
	for _, line := range l.lines[chained:] {
		if at, ok := x.find(line.Prev); ok || line.Prev == 0 {
			trunk = min(trunk, at+1)
		}
	}
	l.chainErrors.doubled = x.doubled()
	if len(l.chainErrors.doubled) > 0 {
		for _, doubled := range l.chainErrors.doubled {
			trunk = min(trunk, doubled.Copies[0])
		}
		l.chainErrors.loose = len(l.lines) - trunk
		return l
	}
	t := newTree(l, trunk)
	order := t.walk(t.first[0], nil)
	if len(order) < len(l.lines)-trunk {
		l.chainErrors = chainErrors{orphans: t.orphans(order), loose: len(l.lines) - trunk}
		return l
	}
	lines := append(make([]Line, 0, len(l.lines)), l.lines[:trunk]...)
	for _, node := range order {
		lines = append(lines, t.line(node))
	}
	if !slices.IsSorted(order) {
		markers := l.markers
		l = newLog(l.engine, lines, l.source, l.edited)
		l.markers = markers
	}
	l.chainErrors.forks = t.forks(order)
	if len(l.chainErrors.forks) > 0 {
		l.chainErrors.loose = len(lines) - l.chainErrors.forks[0].Blocks[0].From
	}
	return l
}

func (x *index) doubled() []Doubled {
	var all []Doubled
	listed := map[OpID]int{}
	for _, at := range x.repeats {
		id := x.lines[at].ID
		if _, ok := listed[id]; !ok {
			first, _ := x.find(id)
			listed[id], all = len(all), append(all, Doubled{ID: id, Copies: []int{first}})
		}
		all[listed[id]].Copies = append(all[listed[id]].Copies, at)
	}
	return all
}

// tree links the lines past the trunk to their successors. Node 0 is the trunk's last op, and node n the nth line after it.
type tree struct {
	log   *Log
	trunk int
	// first is a node's first successor and next its next sibling, or 0. A parent of -1 is not in the file.
	parent, first, next []int
}

func newTree(l *Log, trunk int) *tree {
	n := len(l.lines) - trunk + 1
	t := &tree{log: l, trunk: trunk, parent: make([]int, n), first: make([]int, n), next: make([]int, n)}
	for node := n - 1; node > 0; node-- {
		prev := t.line(node).Prev
		at, ok := l.Index(prev)
		if !ok && prev != 0 {
			t.parent[node] = -1
			continue
		}
		parent := at + 1 - trunk
		t.parent[node], t.next[node], t.first[parent] = parent, t.first[parent], node
	}
	return t
}

func (t *tree) line(node int) Line { return t.log.lines[t.trunk+node-1] }

// walk appends node, its later siblings and all that follows from them, each op before its successors.
func (t *tree) walk(node int, order []int) []int {
	for pending := []int{node}; len(pending) > 0; {
		node, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if node != 0 {
			order, pending = append(order, node), append(pending, t.next[node], t.first[node])
		}
	}
	return order
}

// orphans finds where each run of lines that the walk did not reach is cut off.
func (t *tree) orphans(reached []int) []Orphan {
	var orphans []Orphan
	seenFrom := make([]int, len(t.parent))
	for _, node := range reached {
		seenFrom[node] = -1
	}
	for start := 1; start < len(t.parent); start++ {
		for node := start; seenFrom[node] == 0; node = t.parent[node] {
			seenFrom[node] = start
			if parent := t.parent[node]; parent < 0 {
				orphans = append(orphans, Orphan{At: t.trunk + node - 1})
				break
			} else if seenFrom[parent] == start {
				orphans = append(orphans, Orphan{At: t.trunk + parent - 1, Loop: true})
			}
		}
	}
	return orphans
}

func (t *tree) forks(order []int) []Fork {
	size, position, forked := make([]int, len(t.parent)), make([]int, len(t.parent)), make([]bool, len(t.parent))
	var forks []Fork
	for i := len(order) - 1; i >= -1; i-- {
		node, base := 0, t.log.before(t.trunk)
		if i >= 0 {
			node, base = order[i], t.line(order[i]).ID
		}
		position[node], size[node] = t.trunk+i, 1
		branches := t.first[node] != 0 && t.next[t.first[node]] != 0
		var blocks []Block
		for child := t.first[node]; child != 0; child = t.next[child] {
			size[node] += size[child]
			forked[node] = forked[node] || forked[child]
			if branches {
				blocks = append(blocks, Block{position[child], position[child] + size[child]})
			}
		}
		if branches {
			forks = append(forks, Fork{Base: base, Blocks: blocks, Leaf: !forked[node]})
			forked[node] = true
		}
	}
	slices.Reverse(forks)
	return forks
}
