package state

import (
	"slices"
	"time"

	"example.com/retrofit/core/model"
)

// Event is a move or a rename, as recorded in the destination's _sqlbuild_migrations.
type Event struct {
	Target              string
	Origin, Destination model.Name
	OriginVersion       string
	Discovery, Decision string
	At                  time.Time
}

const eventColumns = `
	event_id text PRIMARY KEY,
	target_name text NOT NULL,
	origin_model text NOT NULL,
	origin_database text NOT NULL,
	origin_schema text NOT NULL,
	origin_name text NOT NULL,
	destination_model text NOT NULL,
	destination_database text NOT NULL,
	destination_schema text NOT NULL,
	destination_name text NOT NULL,
	origin_version_hash text,
	discovery text NOT NULL,
	decision text NOT NULL,
	run_id text NOT NULL,
	created_at timestamptz NOT NULL`

func (s *State) readEvents(tx *Tx) (events []*Event) {
	query := s.acrossSchemas(model.MigrationsTable, func(table stateTable) (columns, where string) {
		return "destination_name, origin_schema, origin_name, target_name, decision, created_at", s.rowsOfTarget(table)
	})
	if query == "" {
		return nil
	}
	var e Event
	tx.Scan([]any{&e.Destination.Schema, &e.Destination.Name, &e.Origin.Schema, &e.Origin.Name, &e.Target, &e.Decision, &e.At},
		func() { events = append(events, new(e)) }, query+" ORDER BY created_at")
	return events
}

// indexEvents indexes each event by its origin and its destination, where the name belongs to the event's target.
func (s *State) indexEvents(events []*Event) {
	for _, e := range events {
		counts := func(name model.Name) bool {
			destination := s.Records[e.Destination]
			if record := s.Records[name]; record != nil && !s.Owns(record) {
				return e.Target == record.Target
			} else if record != nil && e.Target != s.target.Name {
				return e.Target == record.Target || slices.Contains(record.FormerTargets, e.Target)
			}
			if s.Records[name] == nil && s.OfOtherProject(e.Destination) {
				return false
			}
			return e.Target == s.target.Name && (!s.target.SchemaVaries || destination != nil && s.Owns(destination))
		}
		if counts(e.Origin) {
			s.newest[e.Origin], s.lastMoveFrom[e.Origin] = e, e
		}
		if counts(e.Destination) {
			s.newest[e.Destination] = e
		}
	}
}

// Newest is the latest event that has the name on either side, or nil.
func (s *State) Newest(name model.Name) *Event { return s.newest[name] }

// MovedOn reports whether the relation was an event's origin and has not been built since.
func (s *State) MovedOn(name model.Name) bool {
	lastMoveFrom := s.lastMoveFrom[name]
	return lastMoveFrom != nil && (s.Records[name] == nil || s.Records[name].BuiltAt.Before(lastMoveFrom.At))
}

// MovedTo follows the rows that last left a name through their moves, to the name that they have now.
// It is empty if none ever left.
func (s *State) MovedTo(name model.Name) (latest model.Name) {
	for since := (time.Time{}); s.lastMoveFrom[name] != nil && s.lastMoveFrom[name].At.After(since); latest = name {
		name, since = s.lastMoveFrom[name].Destination, s.lastMoveFrom[name].At
	}
	return latest
}

// Append records the event.
func (e Event) Append(tx *Tx) {
	tx.Scan(nil, nil, `INSERT INTO `+e.Destination.Sibling(model.MigrationsTable).SQL()+` VALUES (gen_random_uuid(), $1,
		$2, current_database(), $3, $2, $4, current_database(), $5, $4, nullif($6, ''), $7, $8, $9, clock_timestamp())`,
		e.Target, e.Origin.Name, e.Origin.Schema, e.Destination.Name, e.Destination.Schema, e.OriginVersion, e.Discovery, e.Decision,
		tx.session.runID)
}
