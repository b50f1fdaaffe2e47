package move

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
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
	Kind     state.RelationKind `json:"kind"`
	Reason   string             `json:"reason"`
	// OnlyCopy is set on a table to be dropped that has rows which no model's table has.
	OnlyCopy bool `json:"only_copy,omitempty"`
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

// Schemas are those that Sweep needs the lock on for these chores.
func (j Janitor) Schemas(chores []Chore) []string {
	schemas := j.Set.Schemas(j.Target)
	for _, chore := range chores {
		schemas = append(schemas, chore.Relation.Schema)
	}
	slices.Sort(schemas)
	return slices.Compact(schemas)
}

// readState also reads the schemas that the target has built in and that no header names any more.
func (j Janitor) readState(tx *state.Tx) *state.State {
	schemas := j.Set.Schemas(j.Target)
	targetState, named := state.Read(tx, j.Target, schemas), len(schemas)
	for name, record := range targetState.Records {
		if record.TargetSchema == j.Target.Schema && !slices.Contains(schemas, name.Schema) {
			schemas = append(schemas, name.Schema)
		}
	}
	if len(schemas) == named {
		return targetState
	}
	return state.Read(tx, j.Target, schemas)
}

// Chores lists what Sweep would do.
func (j Janitor) Chores(tx *state.Tx) []Chore {
	targetState := j.readState(tx)
	pending := j.pendingOrigins(tx, targetState)
	archiving := keepWhatIsNeeded(tx, j.retired(targetState, pending), pending, func(reader dependent) bool {
		return reader.isView() && !model.Internal(reader.name.Name)
	})
	slices.SortFunc(archiving, byRelation)
	dropping := keepWhatIsNeeded(tx, j.expired(targetState), pending, func(dependent) bool { return true })
	for i := range dropping {
		if chore := &dropping[i]; chore.Action == DropIt && chore.Kind == state.Table {
			noteOnlyCopy(tx, targetState, chore)
		}
	}
	return append(archiving, dropping...)
}

func byRelation(a, b Chore) int { return cmp.Compare(a.Relation.String(), b.Relation.String()) }

// retired lists the relations that have left the project.
func (j Janitor) retired(targetState *state.State, pending map[model.Name]string) (chores []Chore) {
	building := map[string]bool{j.Target.Schema: true}
	for name := range j.Set.Relations(j.Target) {
		building[name.Schema] = true
	}
	for _, record := range Removed(j.Set, j.Target, targetState) {
		ours := building[record.Name.Schema] || record.TargetSchema == j.Target.Schema
		if !ours && pending[record.Name] == "" && !targetState.MovedOn(record.Name) {
			continue // the schema is only some move's origin, and may be another project's
		}
		chore := Chore{Action: ArchiveIt, Relation: record.Name, Kind: targetState.Relations[record.Name].Kind, Reason: "it has left the project"}
		if record.Kind.HoldsHistory() && successor(targetState, record.Name) == (model.Name{}) {
			chore.Reason += ", and its history is nowhere else"
		}
		chores = append(chores, chore)
	}
	return chores
}

// expired lists the target's archives that are past their retention.
func (j Janitor) expired(targetState *state.State) (chores []Chore) {
	for name, relation := range targetState.Relations {
		at, ok := model.ArchivedAt(name.Name)
		if ok && relation.Kind != state.Other && targetState.Now.Sub(at) >= j.Retention && targetState.InProject(name.Schema) && targetState.OtherOwner(name) == "" {
			chores = append(chores, Chore{Action: DropIt, Relation: name, Kind: relation.Kind, Reason: "it was archived on " + at.Format(time.DateOnly)})
		}
	}
	slices.SortFunc(chores, byRelation)
	return chores
}

func (j Janitor) pendingOrigins(tx *state.Tx, targetState *state.State) map[model.Name]string {
	pending := map[model.Name]string{}
	note := func(target model.Target, targetState *state.State) {
		for m, l := range Decide(tx, j.Set, nil, target, targetState, Overrides{}) {
			for _, candidate := range l.candidates {
				pending[candidate] = fmt.Sprintf("it may be the origin of %s, which is not built yet", m.Name)
			}
			if l.Decision != nil && l.Decision.Verdict != Done {
				pending[l.Decision.Origin] = fmt.Sprintf("its move to %s is still pending", l.Decision.Destination)
			}
		}
	}
	note(j.Target, targetState)
	namesSchema := func(m *model.Model) bool {
		return slices.ContainsFunc(m.MigrateFrom, func(origin model.Name) bool { return origin.Schema != "" })
	}
	if slices.ContainsFunc(j.Set.Models, namesSchema) {
		for _, other := range j.Others {
			// A target that has no schema in this database is built in another.
			if state.Value[bool](tx, "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)", other.Schema) {
				note(other, state.Read(tx, other, j.Set.Schemas(other)))
			}
		}
	}
	return pending
}

// keepWhatIsNeeded marks as kept the origins of pending moves, and each relation with a dependent that counts
// and is not removed too. It orders the chores so that a relation comes after those that read it.
func keepWhatIsNeeded(tx *state.Tx, due []Chore, pending map[model.Name]string, counts func(dependent) bool) (chores []Chore) {
	index, names := map[model.Name]int{}, make([]string, len(due))
	for i, chore := range due {
		index[chore.Relation], names[i] = i, chore.Relation.SQL()
	}
	readers := make([][]dependent, len(due))
	var i int
	var d dependent
	tx.Scan([]any{&i, &d.description, &d.kind, &d.name.Schema, &d.name.Name}, func() { readers[i] = append(readers[i], d) }, `
		SELECT r.i - 1, description, kind, schema, name
		FROM unnest($1::text[]::regclass[]) WITH ORDINALITY r (oid, i), LATERAL (`+dependentsSQL+`) d WHERE outside ORDER BY 2`, names)

	visited := map[model.Name]bool{}
	var visit func(name model.Name) (goes bool)
	visit = func(name model.Name) bool {
		i, isDue := index[name]
		if isDue && !visited[name] {
			visited[name] = true
			for _, reader := range readers[i] {
				if counts(reader) && !visit(reader.name) {
					due[i].Action, due[i].Reason = KeepIt, reader.description+" depends on it"
				}
			}
			if reason, ok := pending[name]; ok {
				due[i].Action, due[i].Reason = KeepIt, reason
			}
			chores = append(chores, due[i])
		}
		return isDue && due[i].Action != KeepIt
	}
	for _, chore := range due {
		visit(chore.Relation)
	}
	return chores
}

// Sweep does those of the agreed chores that are still due, each in its own transaction, and
// returns what it did and what it kept.
func (j Janitor) Sweep(ctx context.Context, session *state.Session, agreed []Chore) (done []Chore, err error) {
	var due []Chore
	if err := session.Read(ctx, func(tx *state.Tx) { due = j.Chores(tx) }); err != nil {
		return nil, err
	}
	allowed := map[Chore]bool{}
	terms := func(c Chore) Chore { return Chore{Action: c.Action, Relation: c.Relation, OnlyCopy: c.OnlyCopy} }
	for _, chore := range agreed {
		allowed[terms(chore)] = true
	}
	for _, chore := range due {
		if chore.Action != KeepIt && !allowed[terms(chore)] {
			continue
		}
		_, err := session.Write(ctx, func(tx *state.Tx) {
			switch {
			case chore.Action == ArchiveIt:
				tx.Exclusive()
				chore.Archive = archive(tx, chore.Relation, chore.Kind, model.Retired).Name
				state.RecordArchive(tx, chore.Relation, chore.Relation.Sibling(chore.Archive))
				state.ClearRelation(tx, chore.Relation)
			case chore.Action == DropIt && !(Leftover{chore.Relation, chore.Kind}).Drop(tx):
				chore.Action, chore.Reason, chore.OnlyCopy = KeepIt, "other objects depend on it", false
			case chore.Action == DropIt && taken(tx, chore.Relation.Sibling(model.FingerprintsTable)):
				state.DeleteRecord(tx, chore.Relation)
			}
		})
		if err != nil {
			return done, state.Refusal(err, fmt.Sprintf("%s %s", chore.Action, chore.Relation))
		}
		done = append(done, chore)
	}
	return done, nil
}
