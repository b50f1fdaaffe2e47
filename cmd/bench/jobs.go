package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"

	"example.com/retrofit/core/scratch"
)

// trial is one input, laid out in a folder.
type trial struct {
	*bench
	in              input
	project         string
	source, changed string
	database        *scratch.Database
}

func (b *bench) time(in input, folder string) error {
	t := &trial{bench: b, in: in, project: filepath.Join(folder, "project"), source: in.source, changed: in.source}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	if in.write != nil {
		t.source, t.changed = filepath.Join(folder, "old.sql"), filepath.Join(folder, "new.sql")
		if err := errors.Join(generate(t.source, in.write, false), generate(t.changed, in.write, true)); err != nil {
			return err
		}
	}
	for _, jobs := range []func() error{t.importing, t.reading, t.comparing, t.editing} {
		if err := jobs(); err != nil {
			return err
		}
	}
	if t.database != nil {
		return t.database.Drop(b.ctx)
	}
	return nil
}

// generate streams its file, because a child's peak memory is never reported below this process's.
func generate(path string, write func(io.Writer, bool), changed bool) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	write(buffered, changed)
	return errors.Join(buffered.Flush(), file.Close())
}

func (t *trial) retrofit(label string, words ...string) command {
	return command{label: label, words: append([]string{t.binary}, words...), dir: t.project}
}

func (t *trial) program(name string, words ...string) command {
	return command{label: name, words: append([]string{filepath.Join(t.cluster.Bin, name)}, words...)}
}

func (t *trial) importing() error {
	ours := t.retrofit("import", "import", "--all-schemas", t.source)
	ours.before = func() error { return errors.Join(os.RemoveAll(t.project), os.Mkdir(t.project, 0o750)) }
	if !t.in.live {
		return t.row(t.in, ours)
	}
	const name = "loaded"
	var err error
	if t.database, err = t.cluster.CreateDatabase(t.ctx, name); err != nil {
		return err
	}
	psql := t.program("psql", "-Xq", "-v", "ON_ERROR_STOP=1", t.database.URL)
	files, _ := filepath.Glob(filepath.Join(t.source, "*.sql")) // none, for a file
	if files == nil {
		files = []string{t.source}
	}
	for _, file := range files {
		psql.words = append(psql.words, "-f", file)
	}
	psql.before = func() error {
		err := t.database.Drop(t.ctx)
		if err == nil {
			t.database, err = t.cluster.CreateDatabase(t.ctx, name)
		}
		return err
	}
	return t.row(t.in, ours, psql)
}

func (t *trial) pgDump() []command {
	if !t.in.live {
		return nil
	}
	return []command{t.program("pg_dump", "--schema-only", t.database.URL)}
}

func (t *trial) reading() error {
	return errors.Join(
		t.row(t.in, t.retrofit("snapshot", "snapshot", "--all-schemas"), t.pgDump()...),
		t.row(t.in, t.retrofit("validate", "validate")),
		t.row(t.in, t.retrofit("status", "status")),
		t.row(t.in, t.retrofit("op list", "op", "list")),
		t.row(t.in, t.retrofit("migrate, whole log", "migrate", "--all-schemas")),
	)
}

func (t *trial) comparing() error {
	var peers []command
	if t.in.peers {
		peers = []command{{label: "psqldef", words: []string{"psqldef", t.source, "-f", t.changed, "--enable-drop"}}}
	}
	file := t.retrofit("drift FILE --dry-run", "drift", "--all-schemas", "--dry-run", "--assume", "likely", t.changed)
	if err := t.row(t.in, file, peers...); err != nil || !t.in.live {
		return err
	}
	config, err := os.OpenFile(filepath.Join(t.project, "retrofit.toml"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(config, "\n[targets.loaded]\nurl = %q\n", t.database.URL)
	if err := errors.Join(err, config.Close()); err != nil {
		return err
	}
	if err := t.row(t.in, t.retrofit("drift --check URL", "drift", "--all-schemas", "--check", t.database.URL), t.pgDump()...); err != nil {
		return err
	}
	if t.in.write == nil {
		// A real history may end in data records, which leave no trace, so the target's place is given.
		head, err := t.head()
		return errors.Join(err, t.row(t.in, t.retrofit("plan", "plan", "--from", head), t.pgDump()...))
	}
	if _, err := t.once(t.retrofit("drift", "drift", t.changed)); err != nil {
		return err
	}
	planners, err := t.planners()
	return errors.Join(err, t.row(t.in, t.retrofit("plan", "plan"), append(t.pgDump(), planners...)...))
}

// planners are the peers' plans from the loaded database to the changed file.
func (t *trial) planners() ([]command, error) {
	address, err := url.Parse(t.database.URL)
	if err != nil {
		return nil, err
	}
	host, port, user := address.Query().Get("host"), address.Query().Get("port"), address.User.Username()
	return []command{
		{label: "psqldef", words: []string{"psqldef", "-h", host, "-p", port, "-U", user, t.database.Name, "--dry-run", "--enable-drop", "-f", t.changed}},
		{label: "pgschema", words: []string{
			"pgschema", "plan", "--host", host, "--port", port, "--user", user, "--db", t.database.Name, "--file", t.changed,
			"--plan-host", host, "--plan-port", port, "--plan-user", user, "--plan-db", "postgres",
		}},
	}, nil
}

var lastOpID = regexp.MustCompile(`\n\w+\((\w{12})[^\n]*\n$`)

// head reads the last opid from the end of the log, which may be large.
func (t *trial) head() (string, error) {
	file, err := os.Open(filepath.Join(t.project, "schema", "public.oplog"))
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, _ = file.Seek(-1<<20, io.SeekEnd) // a shorter file is read whole
	tail, err := io.ReadAll(file)
	if match := lastOpID.FindSubmatch(tail); match != nil {
		return string(match[1]), err
	}
	return "", errors.Join(err, errors.New("the log ends in no op"))
}

func (t *trial) editing() error {
	base, err := t.head()
	if err != nil {
		return err
	}
	add, added := t.retrofit("op add", "op", "add", "CreateTable", ""), 0
	add.before = func() error {
		added++
		add.words[len(add.words)-1] = fmt.Sprint("name=bench_", added)
		return nil
	}
	seal := t.retrofit("op seal", "op", "seal")
	seal.before = func() error {
		_, err := t.once(add)
		return err
	}
	return errors.Join(
		t.row(t.in, add),
		t.row(t.in, t.retrofit("migrate, short window", "migrate", "--from", base)),
		t.row(t.in, seal),
	)
}
