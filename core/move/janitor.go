package move

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/retrofit/core/built"
	"example.com/retrofit/core/model"
)

// ChoreAction is what the janitor does with a relation.
type ChoreAction string

// The janitor's actions.
const (
	ArchiveIt ChoreAction = "archive"
	DropIt    ChoreAction = "drop"
	KeepIt    ChoreAction = "keep"
)

// Chore is one relation that has left the project, and what becomes of it.
type Chore struct {
	Action   ChoreAction        `json:"action"`
	Relation model.Name         `json:"relation"`
	Kind     built.RelationKind `json:"kind"`
	Reason   string             `json:"reason"`
	// Archive is the relation's new name, once it is archived.
	Archive string `json:"archive,omitempty"`
}

// Janitor retires the relations of one target.
type Janitor struct {
	Set    *model.Set
	Target model.Target
	// Others are the project's other targets, whose moves may start in this one's schemas.
	Others    []model.Target
	Retention time.Duration
}

// Chores lists what Sweep would do.
func (j Janitor) Chores(tx *built.Tx) []Chore {
	schemas := j.Set.Schemas(j.Target)
	state := built.Read(tx, schemas)
	pending := j.pendingOrigins(tx, state)
	building := map[string]bool{j.Target.Schema: true}
	for name := range j.Set.Relations(j.Target) {
		building[name.Schema] = true
	}
	var chores []Chore
	for _, record := range removed(j.Set, j.Target, state) {
		chore := Chore{Action: ArchiveIt, Relation: record.Name, Kind: state.Relations[record.Name].Kind, Reason: "it has left the project"}
		if reason, ok := pending[record.Name]; ok {
			chore.Action, chore.Reason = KeepIt, reason
		} else if !building[record.Name.Schema] && !state.MovedOn(record.Name) {
			continue // the schema is only some move's origin, and may be another project's
		}
		chores = append(chores, chore)
	}
	return append(chores, j.expired(tx, state, pending)...)
}

func (j Janitor) pendingOrigins(tx *built.Tx, state *built.State) map[model.Name]string {
	pending := map[model.Name]string{}
	note := func(target model.Target, state *built.State) {
		for m, l := range Decide(tx, j.Set, target, state) {
			for _, candidate := range l.candidates {
				pending[candidate] = fmt.Sprintf("it may be the origin of %s, which is not built yet", m.Name)
			}
			if l.Decision != nil && l.Decision.Verdict != Done {
				pending[l.Decision.Origin] = fmt.Sprintf("its move to %s is still pending", l.Decision.Destination)
			}
		}
	}
	note(j.Target, state)
	if slices.ContainsFunc(j.Set.Models, func(m *model.Model) bool { return m.MigrateFrom.Schema != "" }) {
		for _, other := range j.Others {
			// A target that has no schema in this database is built in another.
			if built.Value[bool](tx, "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)", other.Schema) {
				note(other, built.Read(tx, j.Set.Schemas(other)))
			}
		}
	}
	return pending
}

// expired lists the archives past their retention, each after those that read it.
func (j Janitor) expired(tx *built.Tx, state *built.State, pending map[model.Name]string) []Chore {
	due := map[model.Name]*Chore{}
	var names []model.Name
	var oids []uint32
	for name, relation := range state.Relations {
		if at, ok := model.ArchivedAt(name.Name); ok && relation.Kind != built.Other && state.Now.Sub(at) >= j.Retention {
			due[name] = &Chore{Action: DropIt, Relation: name, Kind: relation.Kind, Reason: "it was archived on " + at.Format(time.DateOnly)}
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b model.Name) int { return cmp.Compare(a.String(), b.String()) })
	for _, name := range names {
		oids = append(oids, state.Relations[name].OID)
	}
	readers := map[model.Name][]dependent{}
	var i int
	var d dependent
	tx.Scan([]any{&i, &d.description, &d.name.Schema, &d.name.Name}, func() { readers[names[i]] = append(readers[names[i]], d) },
		`SELECT r.i - 1, description, schema, name FROM unnest($1::oid[]) WITH ORDINALITY r (oid, i), LATERAL (`+dependentsSQL+`) d WHERE outside ORDER BY 2`, oids)

	var chores []Chore
	visited := map[model.Name]bool{}
	var visit func(name model.Name) (dropped bool)
	visit = func(name model.Name) bool {
		chore := due[name]
		if chore != nil && !visited[name] {
			visited[name] = true
			if reason, ok := pending[name]; ok {
				chore.Action, chore.Reason = KeepIt, reason
			}
			for _, reader := range readers[name] {
				if !visit(reader.name) {
					chore.Action, chore.Reason = KeepIt, reader.description+" depends on it"
				}
			}
			chores = append(chores, *chore)
		}
		return chore != nil && chore.Action == DropIt
	}
	for _, name := range names {
		visit(name)
	}
	return chores
}

// Sweep does those of the agreed chores that are still due, each in its own transaction, and
// returns what it did and what it kept.
func (j Janitor) Sweep(ctx context.Context, session *built.Session, agreed []Chore) (done []Chore, err error) {
	var due []Chore
	if err := session.Read(ctx, func(tx *built.Tx) { due = j.Chores(tx) }); err != nil {
		return nil, err
	}
	allowed := map[Chore]bool{}
	for _, chore := range agreed {
		allowed[chore] = true
	}
	for _, chore := range due {
		if chore.Action != KeepIt && !allowed[chore] {
			continue
		}
		_, err := session.Write(ctx, func(tx *built.Tx) {
			switch {
			case chore.Action == ArchiveIt:
				tx.Exclusive()
				chore.Archive = archive(tx, chore.Relation, chore.Kind, model.Retired).Name
				built.Disown(tx, chore.Relation)
			case chore.Action == DropIt && !(Leftover{chore.Relation, chore.Kind}).Drop(tx):
				chore.Action, chore.Reason = KeepIt, "other objects depend on it"
			}
		})
		if err != nil {
			return done, built.Refusal(err, fmt.Sprintf("%s %s", chore.Action, chore.Relation))
		}
		done = append(done, chore)
	}
	return done, nil
}
