package tui

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/core"
	"example.com/retrofit/keymap"
)

var randomKeys = flag.Int("keys", 1500, "how many random keys to press")

const keysPerProject = 250

// checkFrame checks that the frame fills the terminal and no more, and leaves its last cell alone.
func (s *session) checkFrame() {
	s.t.Helper()
	frame := s.frame()
	for y, row := range frame {
		if width := row.Width(); len(frame) != s.height || width > s.width || y == s.height-1 && width >= s.width {
			s.t.Fatalf("row %d is %d wide at %dx%d:\n%s", y, width, s.width, s.height, s.screen())
		}
	}
}

func fingerprint(dir string) string {
	var out strings.Builder
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		info, _ := os.Stat(path)
		if err == nil && entry.Name() == ".git" {
			return filepath.SkipDir
		} else if info != nil && !info.IsDir() {
			fmt.Fprintln(&out, path, info.Size(), info.ModTime())
		}
		return nil
	})
	return out.String()
}

func TestRandomKeys(t *testing.T) {
	t.Parallel()
	forked := threeBranches(t).Dir
	write(t, forked, "want.sql", `CREATE TABLE people (id bigint PRIMARY KEY, "住所" text, town text); CREATE TABLE pets (id bigint);`)
	write(t, forked, "models/mailing.sql", "MODEL (materialized view);\nSELECT email FROM public.people\n")
	write(t, forked, "retrofit.toml", read(t, forked, "retrofit.toml")+fmt.Sprintf("[targets.dev]\nurl = \"host=%s\"\n[targets.prod]\nurl = \"host=%[1]s\"\n", t.TempDir()))
	for seed := 0; seed*keysPerProject < *randomKeys; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if seed%6 == 5 {
				write(t, dir, "want.sql", people)
			} else if err := os.CopyFS(dir, os.DirFS(forked)); err != nil {
				t.Fatal(err)
			}
			s := openAt(t, Start{Project: core.Options{Dir: dir}, Suggested: "want.sql"}, keymap.Default(), 80, 24)
			if seed%2 == 0 {
				s.choose("Keep release's").choose("Keep search's").send("a")
			}
			pressAtRandom(s, rand.New(rand.NewPCG(uint64(seed), 0)))
		})
	}
}

// typed are the texts for inputs. None is a path out of the project.
var typed = []string{"people", "email", "e", "x", "text", "want", "名前", "a=id", ",", "'", "\t\x1b", "backspace", "left", "ctrl+u", "tab", "enter", "enter", "enter"}

func pressAtRandom(s *session, random *rand.Rand) {
	files, confirmed := fingerprint(s.dir), false
	for range keysPerProject {
		switch roll := random.IntN(100); {
		case roll < 4:
			s.update(tea.WindowSizeMsg{Width: 1 + random.IntN(220), Height: 1 + random.IntN(70)})
		case roll < 10:
			buttons := []tea.MouseButton{tea.MouseButtonLeft, tea.MouseButtonWheelUp, tea.MouseButtonWheelDown}
			s.update(tea.MouseMsg{X: random.IntN(s.width), Y: random.IntN(s.height), Button: buttons[random.IntN(3)]})
		case roll < 75 && s.scope() == keymap.Input:
			s.update(keyOf(typed[random.IntN(len(typed))]))
		case roll < 25:
			s.update(keyOf("enter"))
		default:
			bindings := s.keys.In(s.scope())
			key := bindings[random.IntN(len(bindings))].Keys[0]
			confirmed = confirmed || key == "y"
			s.update(keyOf(key))
		}
		s.checkFrame()
		s.Cancel("rehearse")
		if random.IntN(8) == 0 && len(s.held) == 0 && !s.waits(keyOf("y")) {
			continue // the next key meets work in progress
		}
		s.until(func() bool {
			s.Cancel("rehearse")
			return len(s.jobs) == 0
		})
		s.checkFrame()
		now := fingerprint(s.dir)
		if now != files && !confirmed {
			s.t.Fatalf("files changed with no yes:\n%s\n%s\n%s", files, now, s.screen())
		}
		files, confirmed = now, false
	}
}
