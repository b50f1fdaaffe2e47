package rowcheck

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/pgsql/syntax"
)

// sampleSize is how many keys a finding shows.
const sampleSize = 3

// reader runs checks on a database.
type reader struct {
	conn *pgx.Conn
	// settings are the script's, under which its expressions have their meaning.
	settings []emit.Setting
	timeout  time.Duration
}

// counted is one check's answer.
type counted struct {
	Count  int64
	Sample []string
}

// answer gives each check its count, with one scan for each source. If a scan fails on some row, its checks run one by one.
func (r reader) answer(ctx context.Context, checks []*check) error {
	bySource := map[*source][]*check{}
	for _, c := range checks {
		if c.condition != "" {
			bySource[c.source] = append(bySource[c.source], c)
		}
	}
	answered, scanned, hasRaised := map[*check]bool{}, map[*source]bool{}, false
	for _, c := range checks {
		if c.condition == "" || answered[c] {
			continue
		}
		together := bySource[c.source]
		if scanned[c.source] {
			together = []*check{c}
		}
		scanned[c.source] = true
		cause, err := r.run(ctx, together, scanSQL(together))
		if cause != nil && len(together) > 1 {
			together = []*check{c}
			cause, err = r.run(ctx, together, scanSQL(together))
		}
		switch {
		case err != nil || cause == nil:
		case hasRaised:
			c.Unknown = "an earlier step fails first"
		case !isAboutRows(cause) || c.readsOtherRows || c.IsLoss:
			c.Unknown = "the target says: " + cause.Message
		default:
			err = r.countFailing(ctx, c, cause)
			hasRaised = c.Count > 0
		}
		if err != nil {
			return err
		}
		for _, done := range together {
			answered[done] = true
		}
	}
	return nil
}

// scanSQL counts the rows of one source for several checks. Only the keys of counted rows are kept for the samples.
func scanSQL(checks []*check) string {
	src := checks[0].source
	var selected, flags, conditions, answers, keys []string
	var joins, where string
	for i, key := range src.key {
		name := "key_" + strconv.Itoa(i)
		selected, keys = append(selected, key+" AS "+name), append(keys, "counted."+name)
	}
	for i, c := range checks {
		flag := "counted_" + strconv.Itoa(i)
		selected, flags, joins = append(selected, "("+c.condition+") AS "+flag), append(flags, flag), joins+c.joins
		conditions = append(conditions, c.condition)
		sample := "NULL"
		if len(keys) > 0 && !c.IsLoss {
			sample = fmt.Sprintf("ARRAY(SELECT %s FROM counted WHERE %s ORDER BY %s LIMIT %d)", keyText(keys), flag, strings.Join(keys, ", "), sampleSize)
		}
		answers = append(answers, fmt.Sprintf("pg_catalog.json_build_object('count', count(*) FILTER (WHERE %s), 'sample', %s)", flag, sample))
	}
	// Inside the scan, conditions that are constant spare it, and others may use an index.
	if !slices.ContainsFunc(checks, func(c *check) bool { return c.readsOtherRows }) {
		where = " WHERE (" + strings.Join(conditions, ") OR (") + ")"
	}
	return fmt.Sprintf("WITH counted AS (SELECT * FROM (SELECT %s FROM %s %s%s OFFSET 0) each_row WHERE %s)\nSELECT pg_catalog.to_json(ARRAY[%s]) FROM counted",
		strings.Join(selected, ",\n"), src.from, rowAlias, joins+where, strings.Join(flags, " OR "), strings.Join(answers, ",\n"))
}

func keyText(key []string) string {
	if len(key) == 1 {
		return key[0] + "::text"
	}
	return "ROW(" + strings.Join(key, ", ") + ")::text"
}

// countFailing counts the rows in which a condition holds or raises an error. A read-only transaction can catch errors only in a DO block.
func (r reader) countFailing(ctx context.Context, c *check, cause *pgconn.PgError) error {
	order, key := "", "NULL"
	if len(c.source.key) > 0 {
		order, key = " ORDER BY "+strings.Join(c.source.key, ", "), keyText(c.source.key)
	}
	block := fmt.Sprintf(`
#variable_conflict use_column
DECLARE %[1]s record; _counted boolean; _count bigint := 0; _sample text[] := '{}';
BEGIN
FOR %[1]s IN SELECT * FROM %[2]s %[1]s%[3]s LOOP
    BEGIN _counted := (%[4]s); EXCEPTION WHEN data_exception OR integrity_constraint_violation OR plpgsql_error THEN _counted := true; END;
    IF _counted THEN _count := _count + 1; END IF;
    IF _counted AND _count <= %[6]d THEN _sample := _sample || %[5]s::text; END IF;
END LOOP;
PERFORM pg_catalog.set_config('retrofit.counted', pg_catalog.json_build_array(pg_catalog.json_build_object('count', _count, 'sample', pg_catalog.array_remove(_sample, NULL)))::text, true);
END`, rowAlias, c.source.from, order, c.condition, key, sampleSize)
	again, err := r.run(ctx, []*check{c}, "DO "+syntax.Dollar(block)+"; SELECT pg_catalog.current_setting('retrofit.counted')")
	if again != nil || c.Count == 0 {
		c.Unknown = "the target says: " + cause.Message
	}
	return err
}

// isAboutRows reports whether an error comes from a value, and not from what the query names.
func isAboutRows(err *pgconn.PgError) bool {
	return strings.HasPrefix(err.Code, "22") || strings.HasPrefix(err.Code, "23") || strings.HasPrefix(err.Code, "P0")
}

// run runs one query in a transaction of its own, so that no table stays locked, and stores its answers.
// cause is an error of the query's own; err is one that leaves the rows unread.
func (r reader) run(ctx context.Context, checks []*check, query string) (cause *pgconn.PgError, err error) {
	script := fmt.Sprintf("BEGIN READ ONLY; SET LOCAL row_security = off; SET LOCAL jit = off; SET LOCAL standard_conforming_strings = on; SET LOCAL statement_timeout = %d;",
		max(r.timeout.Milliseconds(), 1))
	for _, setting := range r.settings {
		if setting.Name == "search_path" {
			script += " SET LOCAL search_path = " + setting.Value + ";"
		}
	}
	server := r.conn.PgConn()
	var results []*pgconn.Result
	_, err = server.Exec(ctx, script).ReadAll()
	if err == nil {
		results, err = server.Exec(ctx, query).ReadAll()
	}
	_, ended := server.Exec(ctx, "ROLLBACK").ReadAll()
	name := checks[0].source.name
	cause, _ = errors.AsType[*pgconn.PgError](err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case cause != nil && (cause.Code == "57014" || cause.Code == "55P03"):
		return nil, diag.Refuse(TimedOut, "the rows of %s were not read within %s", name, r.timeout).WithHint("give it longer with --check-timeout, or check a copy of the database")
	case cause != nil && cause.Code == "42501":
		return nil, diag.Refuse(Unreadable, "not every row of %s can be read: %s", name, cause.Message).
			WithHint("connect as a role that may read the table, and that owns it or has BYPASSRLS if it has row security")
	case cause != nil && ended == nil:
		return cause, nil
	case err != nil || ended != nil:
		return nil, diag.Refuse(Unreadable, "the rows of %s could not be read: %v", name, errors.Join(err, ended)).WithHint("try again")
	}
	var answers []counted
	if err := json.Unmarshal(results[len(results)-1].Rows[0][0], &answers); err != nil {
		return nil, err
	}
	for i, c := range checks {
		c.Count, c.Sample = answers[i].Count, answers[i].Sample
		if len(c.Sample) > 0 {
			c.Key = c.source.keyName
		}
	}
	return nil, nil
}
