package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/retrofit/core/server/scratch"
)

// inProduction undoes the settings by which a throwaway server saves work that a real one does, apart from fsync.
var inProduction = []string{"wal_level=replica", "full_page_writes=on", "autovacuum=on", "jit=on", "shared_buffers=512MB", "max_wal_size=8GB", "checkpoint_timeout=1h"}

// rewriteBench times the rewrites of a table of one size.
type rewriteBench struct {
	*workspace
	rows int
	// loaded has the people, and is the template of the workspace's database. admin is any other database.
	loaded, admin *scratch.Database
}

// method is one way to make a job's change.
type method struct {
	name string
	// setup is not timed. logging leaves the database as it is during the copy, with the clients' writes tracked.
	setup         []string
	line, logging string
}

// asOwner runs a script as an ordinary role.
const asOwner = "$pg/psql -Xq -v ON_ERROR_STOP=1 $url -f $role -f "

var (
	online   = method{name: "online", line: asOwner + "online.sql", logging: asOwner + "logging.sql"}
	blocking = method{name: "blocking", line: asOwner + "blocking.sql"}
	pgroll   = method{
		name:  "pgroll",
		setup: []string{"pgroll --postgres-url $url init", "pgroll --postgres-url $url baseline base . --yes"},
		line:  "pgroll --postgres-url $url start cast.json --complete", logging: "pgroll --postgres-url $url start cast.json",
	}
)

func parseSizes(list string) (sizes []int, _ error) {
	for word := range strings.SplitSeq(list, ",") {
		rows, err := strconv.Atoi(word)
		if err != nil || rows < 2 || rows%2 != 0 {
			return nil, fmt.Errorf("-rows takes even numbers with commas between them, not %q", word)
		}
		sizes = append(sizes, rows)
	}
	return sizes, nil
}

// timeUnderLoad prints a table, whose lines timeJobs adds for each size.
func (b *bench) timeUnderLoad(sizes []int, folder, heading string, timeJobs func(*rewriteBench)) error {
	cluster, err := scratch.Start(b.ctx, inProduction...)
	if err != nil {
		return err
	}
	defer cluster.Close()
	r := &rewriteBench{workspace: &workspace{bench: b, folder: folder}}
	for name, db := range map[string]**scratch.Database{"admin": &r.admin, "loaded": &r.loaded, "changed": &r.database, "spare": &r.spare} {
		*db, err = cluster.CreateDatabase(b.ctx, name)
		if err != nil {
			return err
		}
	}
	r.values = map[string]string{"retrofit": b.binary, "pg": cluster.Bin, "url": r.database.URL, "role": filepath.Join(folder, "role.sql")}
	_, err = r.loaded.Psql(b.ctx, "CREATE ROLE keeper; GRANT CREATE ON SCHEMA public TO keeper")
	if err := errors.Join(err, os.MkdirAll(folder, 0o750), os.WriteFile(r.values["role"], []byte("SET ROLE keeper;"), 0o600)); err != nil {
		return err
	}
	fmt.Println(heading)
	for _, rows := range sizes {
		r.rows, r.in.name, r.values["rows"], r.values["half"] = rows, strconv.Itoa(rows), strconv.Itoa(rows), strconv.Itoa(rows/2)
		if _, err := r.loaded.Psql(b.ctx, r.expand("SET ROLE keeper; DROP TABLE IF EXISTS people;"+peopleSchema+peopleRows+"VACUUM ANALYZE people")); err != nil {
			return err
		}
		timeJobs(r)
	}
	return b.ctx.Err()
}

var rewriteHeading = "\n| rows | job | method | time | WAL | longest wait | behind a 6 s reader | writes failed or lost | writers' throughput |\n" + strings.Repeat("| --- ", 9) + "|"

func (r *rewriteBench) timeRewriteJobs() {
	for i, j := range rewriteJobs {
		if r.ctx.Err() == nil && r.jobs.MatchString(j.name) {
			r.note(j.name, r.timeRewrite(j, i == 0))
		}
	}
}

func (r *rewriteBench) expand(text string) string {
	return os.Expand(text, func(name string) string { return r.values[name] })
}

// writeScripts makes the job's project, and the files that its methods read.
func (r *rewriteBench) writeScripts(j rewriteJob, dir string) error {
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o750), write("schema.sql", peopleSchema+j.schema), write("cast.json", pgrollCast)); err != nil {
		return err
	}
	if err := r.do(dir, "git init -q", "$retrofit import --schema public schema.sql"); err != nil {
		return err
	}
	// script adds an op, and writes its scripts.
	script := func(op string, flags map[string]string) error {
		if err := r.do(dir, "git add -A", "git -c user.name=bench -c user.email=bench@example.com commit -qm before"); err != nil {
			return err
		}
		if _, err := r.once(command{words: append([]string{r.binary, "op", "add"}, strings.Split(r.expand(op), "|")...), dir: dir}); err != nil {
			return err
		}
		for file, flag := range flags {
			sql, err := r.process(r.command(dir, "$retrofit migrate --since HEAD "+flag)).Output()
			logging, _, _ := strings.Cut(string(sql), "-- phase: copy")
			if err := errors.Join(err, write(file, string(sql))); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
			if flag == "--online" {
				if err := write("logging.sql", logging); err != nil {
					return err
				}
			}
		}
		return nil
	}
	if j.first != "" {
		if err := script(j.first, map[string]string{"first.sql": ""}); err != nil {
			return err
		}
	}
	return script(j.op, map[string]string{"blocking.sql": "", "online.sql": "--online"})
}

// timeRewrite prints a line for each method. The job that is compared with pgroll also gets the figures that take longest.
func (r *rewriteBench) timeRewrite(j rewriteJob, compared bool) error {
	dir := filepath.Join(r.folder, strings.ReplaceAll(j.name, " ", "-"))
	if err := r.writeScripts(j, dir); err != nil {
		return err
	}
	methods := []method{online, blocking}
	if compared && r.command(dir, pgroll.line).installed() {
		methods = append(methods, pgroll)
	}
	for _, m := range methods {
		runs, err := r.repeat(j, m, dir, compared)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		var behind, throughput string
		if compared || m.name == online.name {
			run, err := r.underLoad(j, m, dir, true)
			if err != nil {
				return fmt.Errorf("%s, behind a reader: %w", m.name, err)
			}
			behind, runs.spoiled = rounded(run.longest), runs.spoiled+run.spoiled
			if run.failure != nil {
				behind += ", and fails"
			}
		}
		if compared && m.logging != "" {
			ratio, err := r.throughput(j, m, dir)
			if err != nil {
				return fmt.Errorf("%s, throughput: %w", m.name, err)
			}
			throughput = fmt.Sprintf("%.2fx", ratio)
		}
		fmt.Printf("| %d | %s | %s | %s | %d MB | %s | %s | %d | %s |\n",
			r.rows, j.name, m.name, rounded(runs.percentile(50)), runs.wal/1e6, rounded(runs.longest), behind, runs.spoiled, throughput)
	}
	return nil
}

// loadedRun is the figures of a change that was made while clients wrote.
type loadedRun struct {
	figure
	wal     int64
	longest time.Duration
	// spoiled counts the writes that failed or were lost.
	spoiled int
	failure error
}

// repeat keeps the time of each run, and the worst of the rest.
func (r *rewriteBench) repeat(j rewriteJob, m method, dir string, often bool) (all loadedRun, _ error) {
	for start := time.Now(); len(all.times) == 0 || often && len(all.times) < r.runs && time.Since(start) < 3*patienceBeside; {
		run, err := r.underLoad(j, m, dir, false)
		if err := errors.Join(err, run.failure); err != nil {
			return all, err
		}
		all.add(run.figure)
		all.wal, all.longest, all.spoiled = max(all.wal, run.wal), max(all.longest, run.longest), all.spoiled+run.spoiled
	}
	return all, nil
}

// refill makes a database a copy of the loaded one.
func (r *rewriteBench) refill(db *scratch.Database) error {
	_, err := r.admin.Psql(r.ctx, fmt.Sprintf("DROP DATABASE %s WITH (FORCE); CREATE DATABASE %[1]s TEMPLATE %s", db.Name, r.loaded.Name))
	return err
}

// reset puts the database as it is before the job. After a checkpoint, every method logs whole pages alike.
func (r *rewriteBench) reset(j rewriteJob, m method, dir string) error {
	if err := r.refill(r.database); err != nil {
		return err
	}
	_, err := r.database.Psql(r.ctx, r.expand("SET ROLE keeper;"+j.schema+j.rows))
	if j.first != "" {
		err = errors.Join(err, r.do(dir, asOwner+"first.sql"))
	}
	_, settled := r.database.Psql(r.ctx, "VACUUM ANALYZE; CHECKPOINT")
	return errors.Join(err, settled, r.do(dir, m.setup...))
}

func (r *rewriteBench) number(query string) (int64, error) {
	text, err := r.database.Psql(r.ctx, query)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(text), 10, 64)
}

func (r *rewriteBench) underLoad(j rewriteJob, m method, dir string, withReader bool) (run loadedRun, _ error) {
	const walPosition = "SELECT pg_current_wal_insert_lsn() - '0/0'"
	if err := r.reset(j, m, dir); err != nil {
		return run, err
	}
	stopReader := func() {}
	walBefore, err := r.number(walPosition)
	if withReader && err == nil {
		stopReader, err = startReader(r.ctx, r.database, orPeople(j.before)[0])
	}
	if err != nil {
		return run, err
	}
	defer stopReader()
	met, err := (&writers{job: j, rows: r.rows}).during(r.ctx, r.database, writerPace, func() { run.figure, run.failure = r.once(r.command(dir, m.line)) })
	stopReader()
	tables := j.after
	if run.failure != nil {
		tables = j.before
	}
	walAfter, walErr := r.number(walPosition)
	kept, keptErr := r.number(touches(orPeople(tables)))
	run.wal, run.longest, run.spoiled = walAfter-walBefore, met.longest, met.failed+max(met.done-int(kept), int(kept)-met.done)
	return run, errors.Join(err, walErr, keptErr)
}

// throughput compares writers at full speed with the method's triggers on, and with them off. The two take turns.
func (r *rewriteBench) throughput(j rewriteJob, m method, dir string) (float64, error) {
	if err := errors.Join(r.reset(j, m, dir), r.do(dir, m.logging)); err != nil {
		return 0, err
	}
	w, done := &writers{job: j, rows: r.rows}, map[string]int{}
	for range 20 {
		for _, triggers := range []string{"ENABLE", "DISABLE"} {
			_, switchErr := r.database.Psql(r.ctx, "ALTER TABLE people "+triggers+" TRIGGER USER")
			met, err := w.during(r.ctx, r.database, 0, func() { time.Sleep(500 * time.Millisecond) })
			if err := errors.Join(switchErr, err); err != nil {
				return 0, err
			}
			done[triggers] += met.done
		}
	}
	return float64(done["ENABLE"]) / float64(done["DISABLE"]), nil
}
