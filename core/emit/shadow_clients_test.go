package emit_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// busyRun is a database on which clients write until a script's swap.
type busyRun struct {
	*server
	*dice
	from   *history.History
	mend   string
	kills  int
	writes atomic.Int64
	// alone keeps the other clients out while one truncates, so that any deadlock is the script's fault.
	alone sync.RWMutex
}

const clients = 3

// client writes only rows whose keys leave its number when divided by clients, so that no two wait for each other.
type client struct {
	*dice
	run    *busyRun
	number int
	conn   *pgx.Conn
}

// startClients returns the function that stops them.
func (r *busyRun) startClients() (stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	for n := range clients {
		c := &client{&dice{Rand: rand.New(rand.NewPCG(r.Uint64(), 0)), Catalog: r.from.Catalog}, r, n, r.connect("SET ROLE writer")}
		running.Go(func() {
			defer c.conn.Close(context.Background())
			for !stopped.Load() && c.transact() {
			}
		})
	}
	return func() {
		stopped.Store(true)
		running.Wait()
	}
}

func (c *client) value(column *schema.Element) string {
	own, def := c.number+clients*c.IntN(40), column.Column()
	switch {
	case !def.NotNull && c.IntN(8) == 0:
		return "NULL"
	case column.Name == "year":
		return strconv.Itoa(c.IntN(4))
	case column.Name == "email", def.Type.Text == "text" && slices.Contains([]string{"boss", "buyer", "holder"}, column.Name):
		return fmt.Sprintf("'e%d'", own)
	case column.Name == "no" && def.Type.Text == "bigint":
		own += 3000
	}
	return fmt.Sprintf("'%d'", own)
}

// write draws a statement. A key is one of the columns that it may change.
func (c *client) write() string {
	table := c.any(0, schema.KindTable)
	if parent := table.Table().PartitionOf; parent != 0 {
		table = c.Get(parent)
	}
	columns := slices.DeleteFunc(c.Columns(table.ID), func(e *schema.Element) bool { return !e.Column().Generated.IsZero() })
	key := c.Get(c.PrimaryKey(table.ID).Key().Columns[0])
	some := fmt.Sprintf("%s IN (%s, %s, %s)", key.Name, c.value(key), c.value(key), c.value(key))
	var names, values []string
	for _, column := range columns {
		names, values = append(names, column.Name), append(values, c.value(column))
	}
	switch at, drawn := c.IntN(len(columns)), c.IntN(400); {
	case drawn == 0:
		return "RESET ROLE; TRUNCATE " + table.Name + " CASCADE; SET ROLE writer" // it takes rights on each partition that it reaches
	case drawn < 120:
		return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s) ON CONFLICT DO NOTHING", table.Name, strings.Join(names, ", "), strings.Join(values, ", "))
	case drawn < 170:
		return fmt.Sprintf("DELETE FROM %s WHERE %s = %s", table.Name, key.Name, c.value(key))
	case drawn < 230:
		return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %[2]s = %[4]s", table.Name, key.Name, c.value(key), c.value(key))
	case drawn < 300 && slices.Contains([]string{"total", "note", "score"}, names[at]):
		return fmt.Sprintf("RESET ROLE; SET LOCAL session_replication_role = replica; UPDATE %s SET %s = %s WHERE %s; SET LOCAL session_replication_role = origin; SET ROLE writer",
			table.Name, names[at], values[at], some)
	default:
		return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", table.Name, names[at], values[at], some)
	}
}

// transact reports whether the old tables were still in use. A write that comes after the swap is rolled back.
func (c *client) transact() (goOn bool) {
	ctx := context.Background()
	sql := "BEGIN; " + c.write() + "; " + c.write()
	if c.run.mend != "" && c.IntN(300) > 0 {
		sql += "; " + strings.ReplaceAll(c.run.mend, "$", strconv.Itoa(c.number))
	}
	lock := c.run.alone.RLocker()
	if strings.Contains(sql, "TRUNCATE") {
		lock, sql = &c.run.alone, strings.Replace(sql, "BEGIN;", "BEGIN; SELECT pg_advisory_xact_lock(1);", 1)
	}
	lock.Lock()
	defer lock.Unlock()
	_, err := c.conn.Exec(ctx, sql)
	if err != nil {
		c.conn.Exec(ctx, "ROLLBACK; BEGIN") //nolint:errcheck // the next query reports a broken connection
	}
	time.Sleep(time.Duration(c.IntN(3000)) * time.Microsecond)
	var swapped bool
	if err := c.conn.QueryRow(ctx, "SELECT rows IS NOT NULL FROM watch.swap FOR SHARE").Scan(&swapped); err != nil || swapped {
		c.conn.Exec(ctx, "ROLLBACK") //nolint:errcheck // the connection closes next
		return false
	}
	// Random values break the tables' own rules often.
	failure, _ := errors.AsType[*pgconn.PgError](err)
	if err != nil && (failure == nil || failure.Code[:2] != "23" || strings.Contains(failure.TableName, "_retrofit")) {
		c.run.t.Errorf("a client failed: %s\nin: %s", withDetail(err), sql)
	}
	if err == nil {
		c.run.writes.Add(1)
	}
	_, err = c.conn.Exec(ctx, "COMMIT")
	return err == nil
}

// withDetail adds who waited for whom, and in which statement.
func withDetail(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fmt.Sprintf("%v\n%s\n%.600s", err, failure.Detail, failure.Where)
	}
	return err.Error()
}
