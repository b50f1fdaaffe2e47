package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"example.com/retrofit/core/server/scratch"
)

// workspace is one input, laid out in a folder.
type workspace struct {
	*bench
	in     input
	folder string
	// values are what $name stands for in a command line.
	values map[string]string
	// database is loaded once. spare is emptied for each run that fills it.
	database, spare *scratch.Database
}

func (b *bench) time(in input, folder string) error {
	t := &workspace{bench: b, in: in, folder: folder}
	if err := t.layOut(); err != nil {
		return err
	}
	for _, j := range jobs {
		if b.ctx.Err() == nil && j.on(in) && b.jobs.MatchString(j.name) {
			t.note(j.name, t.timeJob(j))
		}
	}
	for _, s := range tuiJobs {
		if b.ctx.Err() == nil && s.on(in) && b.jobs.MatchString(s.name) {
			t.note(s.name, t.timeTUIJob(s))
		}
	}
	return errors.Join(t.database.Drop(b.ctx), t.spare.Drop(b.ctx))
}

// note reports a job that failed. The others still run.
func (t *workspace) note(job string, err error) {
	if err != nil {
		t.failed++
		fmt.Fprintf(os.Stderr, "bench: %s: %s: %v\n", t.in.name, job, err)
	}
}

func (t *workspace) layOut() (err error) {
	if err := errors.Join(os.RemoveAll(t.folder), os.MkdirAll(t.folder, 0o750)); err != nil {
		return err
	}
	t.database, err = t.cluster.CreateDatabase(t.ctx, "loaded")
	if err != nil {
		return err
	}
	t.spare, err = t.cluster.CreateDatabase(t.ctx, "spare")
	if err != nil {
		return err
	}
	address, err := url.Parse(t.database.URL)
	if err != nil {
		return err
	}
	t.values = map[string]string{
		"retrofit": t.binary, "pg": t.cluster.Bin, "source": t.in.source, "changed": t.in.source,
		"url": t.database.URL, "spare": t.spare.URL, "database": t.database.Name,
		"edited": "CREATE TABLE public.bench_plans (id bigint PRIMARY KEY, name text NOT NULL, note text, added integer)",
		"body":   "SELECT name FROM public.bench_plans",
		"host":   address.Query().Get("host"), "port": address.Query().Get("port"), "user": address.User.Username(),
	}
	if t.in.write != nil {
		err = errors.Join(
			t.generate("source", func(w io.Writer) { t.in.write(w, false) }),
			t.generate("changed", func(w io.Writer) { t.in.write(w, true) }))
	}
	return errors.Join(err, t.generate("script", t.psqlScript), t.generate("plans", plans),
		t.generate("sample", planRows(100)), t.generate("rows", planRows(10_000)),
		t.generate("ours", branch("ours")), t.generate("theirs", branch("theirs")))
}

// generate streams its file, because a child's peak memory is never reported below this process's.
func (t *workspace) generate(name string, write func(io.Writer)) error {
	t.values[name] = filepath.Join(t.folder, name+".sql")
	file, err := os.Create(t.values[name])
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	write(buffered)
	return errors.Join(buffered.Flush(), file.Close())
}

// psqlScript returns a psql script that reads the source: a file, or each file of a folder.
func (t *workspace) psqlScript(w io.Writer) {
	files, _ := filepath.Glob(filepath.Join(t.values["source"], "*.sql")) // none, for a file
	if files == nil {
		files = []string{t.values["source"]}
	}
	for _, file := range files {
		fmt.Fprintf(w, "\\i '%s'\n", strings.ReplaceAll(file, "'", "''"))
	}
}

func (t *workspace) command(dir, line string) command {
	words := strings.Fields(line)
	for i, word := range words {
		words[i] = os.Expand(word, func(name string) string { return t.values[name] })
	}
	return command{words: words, dir: dir}
}

// do runs command lines that are not timed.
func (t *workspace) do(dir string, lines ...string) error {
	for _, line := range lines {
		if _, err := t.once(t.command(dir, line)); err != nil {
			return err
		}
	}
	return nil
}

// save runs a command line that is not timed, and keeps its output in a file of the folder.
func (t *workspace) save(dir, line, name string) error {
	output, err := t.process(t.command(dir, line)).Output()
	if err != nil {
		return fmt.Errorf("%s: %w", line, err)
	}
	return os.WriteFile(filepath.Join(dir, name), output, 0o600)
}

func (t *workspace) timeJob(j job) error {
	dir, err := t.reach(j.at)
	if err != nil {
		return err
	}
	ours := t.command(dir, cmp.Or(j.line, "$retrofit "+j.verb))
	if j.writes {
		ours.dir = filepath.Join(t.folder, "copy")
		ours.before = func() error { return errors.Join(os.RemoveAll(ours.dir), os.CopyFS(ours.dir, os.DirFS(dir))) }
	} else if j.before != nil {
		ours.before = func() error { return j.before(t) }
	}
	var peers []command
	for _, p := range j.peers {
		theirs := t.command(dir, p.line)
		theirs.name = p.name
		if p.before != nil {
			theirs.before = func() error { return p.before(t) }
		}
		if p.on(t.in) && theirs.installed() {
			peers = append(peers, theirs)
		}
	}
	return t.row(t.in.name, j.name, ours, peers)
}

func (t *workspace) emptySpare() error {
	err := t.spare.Drop(t.ctx)
	if err == nil {
		t.spare, err = t.cluster.CreateDatabase(t.ctx, t.spare.Name)
	}
	return err
}

// loadPlans leaves only the table that the models read.
func (t *workspace) loadPlans() error {
	return errors.Join(t.emptySpare(), t.do(t.folder, "$pg/psql -Xq -v ON_ERROR_STOP=1 $spare -f $plans -f $sample"))
}

// building builds a stage's models on a database that has only their source.
func building(s *stage) func(*workspace) error {
	return func(t *workspace) error {
		dir, err := t.reach(s)
		return errors.Join(err, t.loadPlans(), t.do(dir, "$retrofit build"))
	}
}
