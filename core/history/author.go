package history

import (
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/parallel"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Author appends ops to a history, each to the log of the schema that it changes.
type Author struct {
	// Catalog is the schema after the last op appended. Only Append and Rewind may change it.
	Catalog *schema.Catalog
	// Engine is the version of PostgreSQL for the logs that CreateSchema starts.
	Engine int
	// KeepOrder ties together all the logs appended to, as a source that spans schemas needs.
	KeepOrder bool

	base  *History
	tx    *ops.Tx
	logs  []Log
	roots map[schema.ID]int
	added []Entry
}

// NewAuthor returns an author with nothing before it.
func NewAuthor() *Author { return Replay(nil).Author() }

// Author returns an author that goes on from the history, which stays as it is.
func (h *History) Author() *Author {
	a := &Author{Catalog: h.Catalog.Clone(), Engine: DefaultEngine, base: h, logs: slices.Clone(h.Logs), roots: map[schema.ID]int{}}
	a.tx = ops.NewTx(a.Catalog, 0)
	for log := range h.Logs {
		a.roots[h.Root(log)] = log
	}
	delete(a.roots, 0)
	return a
}

// Append runs an op and records it. The op is the author's from here on; if it fails, nothing has changed.
func (a *Author) Append(op ops.Op) (oplog.OpID, error) { return a.AppendAct(ops.Act{Op: op}) }

// AppendAct is Append for an op that has an id already, or is the effect of a raw script.
func (a *Author) AppendAct(act ops.Act) (oplog.OpID, error) {
	op := act.Op
	created, starts := op.(*ops.CreateSchema)
	if starts && act.ID == 0 {
		created.Anew = created.Anew || a.CreatesAnew(created.Name)
	}
	var log int
	var known bool
	changes, err := a.tx.Author(op, func(subject schema.ID) {
		a.tx.Engine = a.Engine
		log, known = a.logOf(subject)
		if known {
			a.tx.Engine = a.logs[log].Engine
		}
	})
	switch {
	case err != nil:
		return 0, err
	case starts:
		log = a.start(created)
	case !known:
		a.Catalog.Undo(changes)
		return 0, diag.Refuse(ops.BadArgument, "%s changes no schema, so it cannot be added as an op", op.About().Kind).WithHint("retrofit op info %s", op.About().Kind)
	}
	if act.ID == 0 {
		act.ID = oplog.NewOpID()
	}
	// Doubling the capacity copies far less in a long import than append's smaller steps.
	if len(a.added) == cap(a.added) {
		a.added = slices.Grow(a.added, len(a.added))
	}
	a.added = append(a.added, Entry{ID: act.ID, EffectOf: act.EffectOf, Transaction: act.Transaction, Log: log, Changes: changes, op: op})
	return act.ID, nil
}

// logOf returns the log of an element's schema.
func (a *Author) logOf(id schema.ID) (int, bool) {
	home := a.Catalog.SchemaOf(id)
	if home == nil {
		return 0, false
	}
	log, ok := a.roots[home.ID]
	return log, ok
}

// start finds the log for a new schema: the one of its name, unless that still holds a renamed schema.
func (a *Author) start(op *ops.CreateSchema) int {
	log := slices.IndexFunc(a.logs, func(log Log) bool { return log.Name == op.Name })
	for root, held := range a.roots {
		if held == log && root != op.ID && a.Catalog.Get(root) != nil {
			log = -1
		}
	}
	if log < 0 {
		log, a.logs = len(a.logs), append(a.logs, Log{Name: op.Name, Engine: a.Engine})
	}
	a.roots[op.ID] = log
	return log
}

// CreatesAnew reports whether a new schema is a public that follows another, which was renamed.
func (a *Author) CreatesAnew(name string) bool {
	if name != schema.Public {
		return false
	}
	for _, entries := range [][]Entry{a.base.Entries, a.added} {
		for i := range entries {
			if op, ok := As[*ops.CreateSchema](&entries[i]); ok && op.Name == name {
				if e := a.Catalog.Last(op.ID); e != nil && e.Name != name {
					return true
				}
			}
		}
	}
	return false
}

// Added returns the entries appended so far. Their Needs and Position are set only by Finish.
func (a *Author) Added() []Entry { return a.added }

// InOneTransaction records that the ops appended after the first n must commit together.
func (a *Author) InOneTransaction(n int) {
	for i := n; i < len(a.added); i++ {
		a.added[i].Transaction = a.added[n].ID
	}
}

// JoinTransaction records that the op appended at an index must commit with all others that have a transaction's id.
func (a *Author) JoinTransaction(i int, transaction oplog.OpID) { a.added[i].Transaction = transaction }

// TransactionOf returns the transaction of the ops that bring code along with a rename. The rename is in it, whether or not its line says so.
func TransactionOf(rename oplog.OpID) oplog.OpID { return rename.Derive("followers") }

// Rewind takes back all but the first n ops appended.
func (a *Author) Rewind(n int) {
	for _, entry := range slices.Backward(a.added[n:]) {
		a.Catalog.Undo(entry.Changes)
	}
	a.added = a.added[:n]
}

// Forget lets go of the ops appended so far, for a caller that wants only the catalog.
// They can then be neither rewound nor finished.
func (a *Author) Forget() { a.added = a.added[:0] }

// Finish returns the longer history, and ends the author's use. Each log's new lines follow its old ones,
// and a log that CreateSchema started comes after the others, with no File.
func (a *Author) Finish() *History {
	logs := slices.Clone(a.logs)
	growth := make([]int, len(logs))
	for i := range a.added {
		growth[a.added[i].Log]++
	}
	for i := range logs {
		logs[i].Lines = slices.Grow(slices.Clip(logs[i].Lines), growth[i])
	}
	a.nameNewLogs(logs)
	tied, appended := tiesOf(a.base), make([]bool, len(logs))
	repeated := a.editsElsewhere()
	for i := range a.added {
		entry := &a.added[i]
		entry.Needs = append(entry.Needs, repeated[entry.ID]...)
		for other := range logs {
			head, pair := headOf(logs[other]), [2]int{entry.Log, other}
			if other != entry.Log && head != 0 && head != tied[pair] &&
				(a.KeepOrder && appended[other] || tied.joins(entry.Log, other) || a.reaches(entry, other)) {
				entry.Needs, tied[pair] = append(slices.DeleteFunc(entry.Needs, func(id oplog.OpID) bool { return id == head }), head), head
			}
		}
		log := &logs[entry.Log]
		entry.Position, appended[entry.Log] = len(log.Lines), true
		log.Lines = append(log.Lines, oplog.Line{ID: entry.ID, Prev: headOf(*log)})
	}
	encode(logs, a.added)
	return newHistory(logs, a.base.entriesWith(a.added), a.Catalog)
}

// encode fills in the entries' lines, which have only their ids so far, on all cores.
func encode(logs []Log, entries []Entry) {
	parallel.Split(entries, func(part []Entry) {
		var encoder ops.Encoder
		for i := range part {
			line := &logs[part[i].Log].Lines[part[i].Position]
			*line = encoder.Line(part[i].Act(), line.Prev)
		}
	})
}

// nameNewLogs gives each log that this author started the name that its schema has ended with, numbered if that is taken.
func (a *Author) nameNewLogs(logs []Log) {
	for root, log := range a.roots {
		if e := a.Catalog.Get(root); e != nil && log >= len(a.base.Logs) {
			logs[log].Name = e.Name
		}
	}
	for i := len(a.base.Logs); i < len(logs); i++ {
		for name, n := logs[i].Name, 2; slices.ContainsFunc(logs[:i], func(log Log) bool { return strings.EqualFold(log.Name, logs[i].Name) }); n++ {
			logs[i].Name = name + "_" + strconv.Itoa(n)
		}
	}
}

func headOf(log Log) oplog.OpID {
	if len(log.Lines) == 0 {
		return 0
	}
	return log.Lines[len(log.Lines)-1].ID
}

// reaches reports whether an op names or changes an element of another log's schema.
func (a *Author) reaches(entry *Entry, other int) bool {
	ids := ops.Reads(entry.op)
	for _, change := range entry.Changes {
		// Default privileges that name no schema decide the grants of what any log makes.
		if home := change.Element().Schema(); home != nil && slices.ContainsFunc(home.DefaultGrants, func(d schema.DefaultGrant) bool { return d.Everywhere }) {
			return true
		}
		ids = append(ids, change.Element().ID)
	}
	return slices.ContainsFunc(ids, func(id schema.ID) bool {
		log, ok := a.roots[a.Catalog.SchemaOf(id).ID]
		return ok && log == other
	})
}
