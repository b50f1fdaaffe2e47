package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/pgsql/ddl"
)

// Writer writes the statements that keep a database's ledgers, one transaction after another.
type Writer struct {
	// tables are by log. A log that the script is not for has nil.
	tables []*table
	// latest is the table that the last transaction wrote to, and nil before the first.
	latest *table
	begun  bool
}

// table is one ledger as the script has left it so far.
type table struct {
	read *Ledger
	// schema is where it is, or would be made. It is empty while the log has no schema. next is the same after this transaction.
	schema, next string
	// final is the schema that it is expected to end in.
	final string
	// state is empty until the table has a row.
	state           string
	written, queued []Row
	dropped         bool
	// assumed are the ops that a ledger which could not be read must hold.
	assumed []oplog.OpID
}

// NewWriter returns a writer for a project with so many logs.
func NewWriter(logs int) *Writer { return &Writer{tables: make([]*table, logs)} }

// Keep has the script keep a log's ledger. now and final name the log's schema before and after the script, or are empty.
func (w *Writer) Keep(log int, read *Ledger, now, final string) {
	if read.Schema != "" {
		now = read.Schema
	}
	w.tables[log] = &table{read: read, schema: now, next: now, final: final, state: read.State}
}

// Assume has the script stop unless a ledger that could not be read holds exactly some ops.
func (w *Writer) Assume(log int, ops []oplog.OpID) { w.tables[log].assumed = ops }

// Add puts rows into the next transaction. Those of a log with no ledger go to the first that is kept.
func (w *Writer) Add(log int, rows ...Row) {
	if log >= len(w.tables) || w.tables[log] == nil {
		log = slices.IndexFunc(w.tables, func(t *table) bool { return t != nil })
	}
	w.tables[log].queued = append(w.tables[log].queued, rows...)
}

// AddToAll is Add for every ledger.
func (w *Writer) AddToAll(rows ...Row) {
	for _, t := range w.kept() {
		t.queued = append(t.queued, rows...)
	}
}

// Move says that the next transaction makes, renames or drops a log's schema. After a drop the name is empty.
func (w *Writer) Move(log int, schema string) {
	if log < len(w.tables) && w.tables[log] != nil {
		t := w.tables[log]
		t.next, t.dropped = schema, t.dropped || schema == ""
	}
}

// Pending reports whether the next transaction has anything to write.
func (w *Writer) Pending() bool {
	return slices.ContainsFunc(w.kept(), func(t *table) bool { return len(t.queued) > 0 && t.next != "" || t.dropped })
}

// After returns a log's ledger as the transactions so far leave it, if they run at some time.
func (w *Writer) After(log int, at time.Time) *Ledger {
	t := w.tables[log]
	written := slices.Clone(t.written)
	for i := range written {
		if written[i].At.IsZero() {
			written[i].At = at
		}
	}
	after := New(t.schema, t.state, slices.Concat(t.read.Rows, written))
	after.Denied = t.read.Denied
	return after
}

func (w *Writer) kept() []*table {
	return slices.DeleteFunc(slices.Clone(w.tables), func(t *table) bool { return t == nil })
}

// Flush returns the statements that begin and end the next transaction. The first checks that the ledgers are as
// the script expects, takes the lock and adds the rows. The second is empty unless the transaction makes a schema.
// With guardsCommit, the transaction cannot commit unless the first has succeeded.
func (w *Writer) Flush(guardsCommit bool) (first, last ddl.Text) {
	var checks, writes, late strings.Builder
	earlier := w.latest
	for _, t := range w.kept() {
		active := len(t.queued) > 0 || t.dropped
		// Checking the table of the transaction before keeps the transactions of several schemas in order.
		if active || t == earlier || !w.begun {
			checks.WriteString(t.check())
		}
		if !w.begun {
			checks.WriteString(t.checkOnce())
		}
		if t.dropped {
			writes.WriteString(t.drop())
		}
		switch {
		case len(t.queued) == 0 || t.next == "":
		case t.schema == "":
			late.WriteString(t.insert(t.next))
			w.latest = t
		default:
			writes.WriteString(t.insert(t.schema))
			w.latest = t
		}
		t.schema, t.dropped = t.next, false
	}
	w.begun = true
	// A deploy that is out of date stops before it takes the lock, so that it cannot stop the one that is ahead.
	body := checks.String() + tryLock + writes.String()
	if guardsCommit {
		first, body = block(forbidCommit)+";\n", body+allowCommit
	}
	first += block(body)
	if late.Len() > 0 {
		last = block(late.String())
	}
	return first, last
}

// Check returns the PL/pgSQL with which a block that commits begins each batch.
func (w *Writer) Check() string {
	if w.latest == nil {
		return tryLock
	}
	return tryLock + w.latest.check()
}

// drop leaves the table's rows queued, for a schema that is made again.
func (t *table) drop() string {
	schema := t.schema
	t.queued = slices.Concat(t.read.Rows, t.written, t.queued)
	t.read, t.written, t.state, t.schema = New("", "", nil), nil, "", ""
	if schema == "" {
		return ""
	}
	return dropTable(schema)
}

func (t *table) insert(schema string) string {
	var rows strings.Builder
	for i, row := range t.queued {
		encoded, _ := json.Marshal(row) // a row holds nothing that can fail
		if i > 0 {
			rows.WriteString(",")
		}
		rows.WriteString("\n        ")
		rows.Write(encoded)
	}
	sum := sha256.Sum256([]byte(t.state + rows.String()))
	sql := t.insertRows(schema, hex.EncodeToString(sum[:8]), "["+rows.String()+"]")
	if t.state == "" && !t.read.Denied {
		sql = createTable(schema) + sql
	}
	t.state, t.written, t.queued = hex.EncodeToString(sum[:8]), append(t.written, t.queued...), nil
	return sql
}

func block(body string) ddl.Text {
	return ddl.Housekeeping("", ddl.Text(strings.TrimSuffix(body, ";")))
}
