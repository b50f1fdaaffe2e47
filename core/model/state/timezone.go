package state

import (
	"cmp"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
)

// The codes about a target's time zone.
const (
	BadTimeZone     diag.Code = "target-timezone-unknown"
	TimeZoneAssumed diag.Code = "target-timezone-assumed"
)

func setTimeZone(zone string) string { return "SET LOCAL TimeZone = " + pgsql.Literal(zone) }

// SetTimeZone changes the zone for the rest of the transaction.
func (tx *Tx) SetTimeZone(zone string) { tx.Exec("%s", setTimeZone(zone)) }

// UseTimeZone puts the transaction in the target's time zone and returns that: the one that is set
// for the target, or else the database's or the server's, whatever the role or the client has chosen.
func (s *State) UseTimeZone(tx *Tx) (zone string, advisories []diag.Advisory) {
	zone = s.target.TimeZone
	if zone == "" {
		zone = Value[string](tx, `SELECT coalesce(
			(SELECT current_setting(name) FROM pg_settings WHERE name = 'TimeZone' AND source NOT IN ('user', 'database user', 'client', 'session')),
			(SELECT substr(entry, strpos(entry, '=') + 1) FROM pg_db_role_setting, unnest(setconfig) entry
			 WHERE setrole = 0 AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())) AND entry ILIKE 'timezone=%'
			 ORDER BY setdatabase DESC LIMIT 1), '')`)
	}
	if zone == "" {
		// Where the role sets a zone, only a superuser can read the server's. initdb gives log_timezone the same value.
		zone = cmp.Or(s.lastTimeZone(), Value[string](tx, "SELECT current_setting('log_timezone')"))
		advisories = append(advisories, diag.Warn(TimeZoneAssumed, "the role's own time zone hides the server's, which is taken to be %s", zone).
			WithHint(`set timezone = "%s", or the right one, under [targets.%s]`, zone, s.target.Name))
	}
	if failure := tx.Try(func() { tx.SetTimeZone(zone) }, BadValue); failure != nil {
		tx.Fail(diag.Refuse(BadTimeZone, "the server knows no time zone %q", zone).
			WithHint("set timezone under [targets.%s] to a name from pg_timezone_names, such as Europe/Paris", s.target.Name))
	}
	return Value[string](tx, "SELECT current_setting('TimeZone')"), advisories
}

func (s *State) lastTimeZone() (zone string) {
	var newest time.Time
	for _, r := range s.Records {
		if s.Owns(r) && r.TimeZone != "" && r.BuiltAt.After(newest) {
			zone, newest = r.TimeZone, r.BuiltAt
		}
	}
	return zone
}
