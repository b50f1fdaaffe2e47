// Package release splits a window into the two phases of a rolling deploy, and writes what lets old and new clients share
// the database between them.
package release

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// The codes of this package.
const (
	NoRollingForm diag.Code = "no-rolling-form"
	BadName       diag.Code = "release-name-invalid"
	Deferred      diag.Code = "waits-for-contract"
	ThroughViews  diag.Code = "release-views"
	RunsOnce      diag.Code = "record-runs-once"
	Upserts       diag.Code = "release-upserts"
	ClientPath    diag.Code = "release-search-path"
)

// Release is a window, split.
type Release struct {
	Name string
	// DefaultSchema is the project's, which the caller sets if there is one.
	DefaultSchema string
	// History has the window's ops in the order of their stages.
	History *history.History
	// Ops are the window's, in the order of the logs.
	Ops        []oplog.OpID
	Stages     map[oplog.OpID]ops.Stage
	Advisories []diag.Advisory

	// first is the index of the window's first entry.
	first int
	// start and end are the schemas that old and new clients are written for, and mid the one between the phases.
	start, mid, end *schema.Catalog
	engine          int
	// homes are the schemas that get one of the release's beside them.
	homes []*schema.Element
	// fills are those that need a trigger, and casts those that need a twin, with the indexes and checks that they find.
	fills   map[oplog.OpID]*ops.FillColumn
	casts   []ops.CastColumn
	twinned map[schema.ID]bool
	// relaxed are the NOT NULL columns that contract drops.
	relaxed []schema.ID
	// checks are the checks that expand drops, each with the one that replaces it in contract.
	checks [][2]*schema.Element
	// differing are the views and routines whose results depend on the version.
	differing map[schema.ID]bool
	standIns  []standIn
	pinned    []*schema.Element
}

var plainName = text.Pattern(`^[a-z0-9_]+$`)

// CheckName refuses a name that a search_path would have to quote.
func CheckName(name string) error {
	if !plainName().MatchString(name) {
		return diag.Refuse(BadName, "%q cannot end the name of a schema", name).WithHint("name the release with lower-case letters, digits and underscores, as in v42")
	}
	return nil
}

// Split returns a window as a release, or refuses with the op that cannot serve both versions.
func Split(h *history.History, window emit.Window, name string, records []DataRecord) (*Release, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if len(window) == 0 {
		return &Release{Name: name, History: h}, nil
	}
	if gap := window[0] + len(window); window[len(window)-1] >= gap {
		return nil, diag.Refuse(NoRollingForm, "ops of another schema must run in the middle of this window").WithHint("release the schemas together, with --all-schemas")
	}
	r, fault := split(h, window, name, records)
	if fault != nil {
		return nil, refuse(h, window, name, records, fault)
	}
	for _, home := range r.homes {
		if own := r.schemaFor(home); len(own) > schema.MaxNameBytes || r.start.FindSchema(own) != nil || r.end.FindSchema(own) != nil {
			return nil, diag.Refuse(BadName, "the schema %s is taken, or its name is too long", own).WithHint("give --release another name")
		}
	}
	return r, nil
}

// fault is why an op has no rolling form.
type fault struct {
	op  oplog.OpID
	why string
}

// refuse names the longest start of the window that can be a release.
func refuse(h *history.History, window emit.Window, name string, records []DataRecord, f *fault) error {
	at, _ := h.Find(f.op)
	refusal := diag.Refuse(NoRollingForm, "%s %s cannot serve old and new clients at once: %s", f.op, h.CursorAt(at).Title(at), f.why).At(h.Place(at))
	end := at
	for end > window[0] {
		if id := h.Entries[end].Transaction; id != 0 && id == h.Entries[end-1].Transaction {
			end--
		} else if _, earlier := split(h, emit.Between(window[0], end), name, records); earlier != nil {
			end, _ = h.Find(earlier.op)
		} else {
			return refusal.WithHint("the window up to it does work: add --to %s, and contract that release; then release the rest, or run it with --online and no --phase", h.Entries[end-1].ID)
		}
	}
	last := at
	for id := h.Entries[at].Transaction; id != 0 && last+1 < len(h.Entries) && h.Entries[last+1].Transaction == id; {
		last++
	}
	return refusal.WithHint("run the window up to it with --online --to %[1]s and no --phase; the window from %[1]s can then be a release", h.Entries[last].ID)
}

func (r *Release) schemaFor(home *schema.Element) string { return home.Name + "_" + r.Name }

// SearchPath is the one that new clients set. It has the default schema and public even if the window leaves them alone,
// and has them first, so that a name goes on meaning what it does to old clients.
func (r *Release) SearchPath() string {
	if len(r.Ops) == 0 {
		return ""
	}
	var path []string
	for _, name := range pgsql.CallerPath(r.mid, cmp.Or(r.DefaultSchema, schema.Public), schema.Public) {
		if at := slices.IndexFunc(r.homes, func(home *schema.Element) bool { return home.Name == name }); at >= 0 {
			path = append(path, pgsql.Ident(r.schemaFor(r.homes[at])), pgsql.Ident(name))
		} else if name == r.DefaultSchema || name == schema.Public {
			path = append(path, pgsql.Ident(name))
		}
	}
	return strings.Join(path, ", ")
}

// Record is what the database keeps of the release while it is in some state.
func (r *Release) Record(state State) *Record {
	record := &Record{Name: r.Name, State: state, Ops: r.Ops, SearchPath: r.SearchPath()}
	hash := sha256.New()
	for _, op := range slices.Sorted(slices.Values(r.Ops)) {
		at, _ := r.History.Find(op)
		if line := r.History.Line(at); !line.IsSeal() {
			fmt.Fprintln(hash, op, line.ActDigest(""))
		}
		if r.Stages[op].InExpand() {
			record.Expand = append(record.Expand, op)
		}
	}
	record.Digest = hex.EncodeToString(hash.Sum(nil)[:6])
	for _, home := range r.homes {
		record.Schemas = append(record.Schemas, r.schemaFor(home))
	}
	for _, id := range r.relaxed {
		column := r.mid.Get(id)
		record.Relaxed = append(record.Relaxed, [3]string{r.mid.SchemaOf(id).Name, r.mid.Get(column.Parent).Name, column.Name})
	}
	return record
}

// Titles names the ops of expand, and those of contract, each in its turn.
func (r *Release) Titles() (expand, contract []string) {
	cursor := r.History.CursorAt(r.first)
	for i := r.first; i < r.first+len(r.Ops); i++ {
		if r.Stages[r.History.Entries[i].ID].InExpand() {
			expand = append(expand, cursor.Title(i))
		} else {
			contract = append(contract, cursor.Title(i))
		}
	}
	return expand, contract
}
