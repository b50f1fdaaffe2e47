package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/retrofit/core/server/scratch"
)

// rollingJob is a window that is expanded and contracted while clients write.
type rollingJob struct {
	name string
	// ops have | between their words, and pgroll is the same window as pgroll takes it.
	ops    []string
	pgroll string
	// city and score are the new clients' names for those columns, and unit is what they add to a score.
	city, score string
	unit        int
}

var rollingJobs = []rollingJob{
	{
		name: "rename, add and drop", city: "town", score: "points", unit: 1,
		ops: []string{"RenameColumn|on=people.city|name=town", "RenameColumn|on=people.score|name=points", "AddColumn|in=people|name=nick|type=text", "DropColumn|on=people.joined"},
		pgroll: `{"rename_column": {"table": "people", "from": "city", "to": "town"}}, {"rename_column": {"table": "people", "from": "score", "to": "points"}},
{"add_column": {"table": "people", "column": {"name": "nick", "type": "text", "nullable": true}}}, {"drop_column": {"table": "people", "column": "joined"}}`,
	},
	{
		name: "cast with using=", city: "city", score: "score", unit: 100,
		ops:    []string{"CastColumn|on=people.score|type=bigint|using=score * 100|down=score / 100"},
		pgroll: `{"alter_column": {"table": "people", "column": "score", "type": "bigint", "up": "score * 100", "down": "score / 100"}}`,
	},
}

// rollingMethod is one tool's two phases. Both call the release v2.
type rollingMethod struct {
	name, expand, contract string
	setup                  []string
	// path is the new clients'. pgroll tells who wrote by comparing it with its schema's name.
	path string
}

var rollingMethods = []rollingMethod{
	{name: "retrofit", path: "public_v2, public", expand: "$pg/psql -Xq -v ON_ERROR_STOP=1 $url -f expand.sql", contract: "$pg/psql -Xq -v ON_ERROR_STOP=1 $url -f contract.sql"},
	{name: "pgroll", path: "public_v2", setup: pgroll.setup, expand: "pgroll --postgres-url $url start v2.json", contract: "pgroll --postgres-url $url complete"},
}

// version is the statements of one version's clients.
type version struct {
	path, city, score string
	unit              int
}

var oldVersion = version{"public", "city", "score", 1}

func (r *rewriteBench) timeRollingJobs() {
	for _, j := range rollingJobs {
		if r.ctx.Err() == nil && r.jobs.MatchString(j.name) {
			r.note(j.name, r.timeRolling(j))
		}
	}
}

const rollingHeading = "\n| rows | window | tool | expand | contract | longest wait | writes failed or lost | old clients' throughput | new clients' throughput |\n" +
	"| --- | --- | --- | --- | --- | --- | --- | --- | --- |"

func (r *rewriteBench) writeRollingScripts(j rollingJob, dir string) error {
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o750), write("schema.sql", peopleSchema), write("v2.json", `{"operations": [`+j.pgroll+`]}`)); err != nil {
		return err
	}
	if err := r.do(dir, "git init -q", "$retrofit import --schema public schema.sql", "git add -A", "git -c user.name=bench -c user.email=bench@example.com commit -qm before"); err != nil {
		return err
	}
	for _, op := range j.ops {
		if _, err := r.once(command{words: append([]string{r.binary, "op", "add"}, strings.Split(op, "|")...), dir: dir}); err != nil {
			return err
		}
	}
	for _, phase := range []string{"expand", "contract"} {
		sql, err := r.process(r.command(dir, "$retrofit migrate --since HEAD --release v2 --phase "+phase)).Output()
		if err := errors.Join(err, write(phase+".sql", string(sql))); err != nil {
			return fmt.Errorf("%s: %w", phase, err)
		}
	}
	return nil
}

// timeRolling prints a line for each tool. Old clients write through expand, and new ones through contract.
func (r *rewriteBench) timeRolling(j rollingJob) error {
	dir := filepath.Join(r.folder, "rolling")
	if err := r.writeRollingScripts(j, dir); err != nil {
		return err
	}
	for _, m := range rollingMethods {
		newVersion := version{m.path, j.city, j.score, j.unit}
		if !r.command(dir, m.expand).installed() {
			continue
		}
		if err := errors.Join(r.refill(r.spare), r.reset(rewriteJob{}, method{setup: m.setup}, dir)); err != nil {
			return err
		}
		before, err := r.number("SELECT sum(score) FROM people")
		if err != nil {
			return err
		}
		var all writes
		phase := func(v version, line string) (took figure, failure error) {
			met, err := v.during(r.ctx, r.database, r.rows, writerPace, func() {
				time.Sleep(5 * writerPace)
				took, failure = r.once(r.command(dir, line))
				time.Sleep(5 * writerPace)
			})
			all = writes{all.done + met.done, all.failed + met.failed, max(all.longest, met.longest)}
			return took, errors.Join(err, failure)
		}
		expand, err := phase(oldVersion, m.expand)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		ratios, met, err := r.rollingThroughput(oldVersion, newVersion)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		contract, err := phase(newVersion, m.contract)
		after, sumErr := r.number(fmt.Sprintf("SELECT (sum(%s) / %d)::bigint FROM people", j.score, j.unit))
		if err := errors.Join(err, sumErr); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		lost := all.done + met.done - int(after-before)
		fmt.Printf("| %d | %s | %s | %s | %s | %s | %d | %.2fx | %.2fx |\n", r.rows, j.name, m.name,
			rounded(expand.percentile(50)), rounded(contract.percentile(50)), rounded(all.longest), all.failed+met.failed+max(lost, -lost), ratios[0], ratios[1])
	}
	return nil
}

// rollingThroughput compares each version at full speed between the phases with old clients on a database that has no release.
// They take turns, and the ratio is the median of the turns'.
func (r *rewriteBench) rollingThroughput(versions ...version) (medians []float64, all writes, _ error) {
	for _, db := range []*scratch.Database{r.database, r.spare} {
		if _, err := db.Psql(r.ctx, "VACUUM ANALYZE people"); err != nil {
			return nil, all, err
		}
	}
	turn := func() { time.Sleep(400 * time.Millisecond) }
	ratios := make([][]float64, len(versions))
	for range 3 * r.runs {
		// Each database gets as many turns as the other, or the busier one would have the warmer cache.
		for i, v := range versions {
			plain, plainErr := oldVersion.during(r.ctx, r.spare, r.rows, 0, turn)
			met, err := v.during(r.ctx, r.database, r.rows, 0, turn)
			if err := errors.Join(plainErr, err); err != nil {
				return nil, all, err
			}
			all.done, all.failed, ratios[i] = all.done+met.done, all.failed+met.failed, append(ratios[i], float64(met.done)/float64(plain.done))
		}
	}
	for _, turns := range ratios {
		medians = append(medians, slices.Sorted(slices.Values(turns))[len(turns)/2])
	}
	return medians, all, nil
}

// during has clients read a person and add to their score, with prepared statements, while some work runs.
func (v version) during(ctx context.Context, db *scratch.Database, rows int, pace time.Duration, work func()) (all writes, _ error) {
	read := fmt.Sprintf("SELECT email, %s FROM people WHERE id = $1", v.city)
	write := fmt.Sprintf("UPDATE people SET %s = %[1]s + %d WHERE id = $1", v.score, v.unit)
	transact := func(conn *pgx.Conn, id int) error {
		_, readErr := conn.Exec(ctx, read, id)
		_, writeErr := conn.Exec(ctx, write, id)
		return errors.Join(readErr, writeErr)
	}
	conns := make([]*pgx.Conn, writerCount)
	for i := range conns {
		conn, err := db.Connect(ctx)
		if err != nil {
			return all, err
		}
		defer conn.Close(ctx)
		// No person has the id 0, so this only prepares the statements.
		_, err = conn.Exec(ctx, "SET search_path = "+v.path)
		if err := errors.Join(err, transact(conn, 0)); err != nil {
			return all, err
		}
		conns[i] = conn
	}
	var stopped atomic.Bool
	var running sync.WaitGroup
	each := make([]writes, writerCount)
	for i, conn := range conns {
		running.Go(func() {
			for met := &each[i]; !stopped.Load() && ctx.Err() == nil; {
				start := time.Now()
				if transact(conn, 1+rand.IntN(rows)) != nil {
					met.failed++
				} else {
					met.done++
				}
				met.longest = max(met.longest, time.Since(start))
				time.Sleep(pace - time.Since(start))
			}
		})
	}
	work()
	stopped.Store(true)
	running.Wait()
	for _, one := range each {
		all = writes{all.done + one.done, all.failed + one.failed, max(all.longest, one.longest)}
	}
	return all, ctx.Err()
}
