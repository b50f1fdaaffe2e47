package tui

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/core"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/keymap"
)

// session is the real UI on a real project, with keys in and frames out and no terminal between.
type session struct {
	*app
	t      testing.TB
	dir    string
	copied string
}

func open(t testing.TB, dir string, width, height int) *session {
	return openAt(t, Start{Project: core.Options{Dir: dir}}, keymap.Default(), width, height)
}

func openAt(t testing.TB, start Start, keys keymap.Map, width, height int) *session {
	ctx, cancel := context.WithCancel(context.Background())
	s := &session{app: newApp(ctx, start, keys), t: t, dir: start.Project.Dir}
	s.outside = outside{func(text string) { s.copied = text }, func(text string, then func(string)) { then(text) }}
	t.Cleanup(func() {
		cancel()
		s.cancelAll()
		s.workers.Wait()
	})
	s.resize(width, height)
	return s
}

func (s *session) resize(width, height int) {
	s.update(tea.WindowSizeMsg{Width: width, Height: height})
	s.waitIdle()
}

// until handles what the jobs post until a condition holds.
func (s *session) until(done func() bool) {
	s.t.Helper()
	patience := time.NewTimer(2 * time.Minute)
	defer patience.Stop()
	for s.frame(); !done(); s.frame() {
		select {
		case message := <-s.inbox:
			s.update(message)
		case <-patience.C:
			s.t.Fatalf("still waiting at\n%s", s.screen())
		}
	}
}

func (s *session) waitIdle() {
	s.t.Helper()
	s.until(func() bool { return len(s.jobs) == 0 })
}

var namedKeys = func() map[string]tea.KeyType {
	named := map[string]tea.KeyType{"space": tea.KeySpace}
	for key := tea.KeyF20; key <= tea.KeyBackspace; key++ {
		if name := key.String(); name != "" && key != tea.KeyRunes {
			named[name] = key
		}
	}
	return named
}()

// keyOf makes a key of its name. Anything else is text that is typed.
func keyOf(name string) tea.KeyMsg {
	if key, named := namedKeys[name]; key == tea.KeySpace {
		return tea.KeyMsg{Type: key, Runes: []rune{' '}}
	} else if named {
		return tea.KeyMsg{Type: key}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// send presses keys, and waits for the work of each.
func (s *session) send(keys ...string) *session {
	s.t.Helper()
	for _, key := range keys {
		s.update(keyOf(key))
		s.waitIdle()
	}
	return s
}

// click presses the mouse on the first place that shows a text.
func (s *session) click(shown string) *session {
	s.t.Helper()
	s.see(shown)
	for y, row := range strings.Split(s.screen(), "\n") {
		if before, _, found := strings.Cut(row, shown); found {
			s.update(tea.MouseMsg{X: len([]rune(before)), Y: y, Button: tea.MouseButtonLeft})
			break
		}
	}
	s.waitIdle()
	return s
}

func (s *session) screen() string {
	var out strings.Builder
	for _, row := range s.frame() {
		out.WriteString(strings.TrimRight(row.String(), " ") + "\n")
	}
	return out.String()
}

func (s *session) see(texts ...string) *session {
	s.t.Helper()
	for _, text := range texts {
		if screen := s.screen(); !strings.Contains(screen, text) {
			s.t.Fatalf("%q is not on the screen:\n%s", text, screen)
		}
	}
	return s
}

func (s *session) miss(text string) *session {
	s.t.Helper()
	if screen := s.screen(); strings.Contains(screen, text) {
		s.t.Fatalf("%q is on the screen:\n%s", text, screen)
	}
	return s
}

const logPath = "schema/public.oplog"

func read(t testing.TB, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t testing.TB, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

// onDisk opens the project afresh, as the command line would.
func onDisk(t testing.TB, dir string) *core.Draft {
	t.Helper()
	d, err := core.Open(t.Context(), core.Options{Dir: dir, Schema: "public"})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// change makes and writes a decision behind the UI's back.
func change(t testing.TB, dir string, call func(*core.Draft) (*core.Draft, error)) {
	t.Helper()
	next, err := call(onDisk(t, dir))
	if err == nil {
		_, err = next.Write(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func importSQL(t testing.TB, dir, sql string) {
	t.Helper()
	source := t.TempDir()
	write(t, source, "source.sql", sql)
	change(t, dir, func(d *core.Draft) (*core.Draft, error) {
		return d.Import(t.Context(), core.ImportRequest{Sources: []string{filepath.Join(source, "source.sql")}})
	})
}

func addOp(t testing.TB, dir, kind string, words ...string) {
	t.Helper()
	args, _ := ops.ParseArgs(words)
	change(t, dir, func(d *core.Draft) (*core.Draft, error) { return d.AddOp(kind, args) })
}

func seal(t testing.TB, dir string) {
	t.Helper()
	change(t, dir, func(d *core.Draft) (*core.Draft, error) { return d.Seal("") })
}

// migration is the script from an op, or from nothing, to the head of the log on disk, which must be clean.
func migration(t testing.TB, dir string, from ...string) string {
	t.Helper()
	script, err := onDisk(t, dir).Migrate(core.MigrateOptions{Bounds: core.Bounds{From: from}})
	if err != nil {
		t.Fatal(err)
	}
	return script.Text()
}

func head(t testing.TB, dir string) string {
	t.Helper()
	return onDisk(t, dir).Outline().Log.Head().String()
}

const people = `CREATE TABLE people (id bigint PRIMARY KEY, email text, fax text, street text, city text);`

func peopleProject(t testing.TB) string {
	dir := t.TempDir()
	importSQL(t, dir, people)
	return dir
}

func want(t testing.TB, what, got, wanted string) {
	t.Helper()
	if got != wanted {
		t.Fatalf("%s is\n%s\nand should be\n%s", what, got, wanted)
	}
}
