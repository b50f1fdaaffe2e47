package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"example.com/retrofit/core"
	"example.com/retrofit/keymap"
)

func TestHelpAndPaletteSearchAndRun(t *testing.T) {
	t.Parallel()
	s := open(t, peopleProject(t), 100, 30)
	s.send("?", "undo").see("Undo the last decision").miss("Quit").send("enter").see("Not now: there is nothing to undo")
	s.send(":", "undo").miss("Undo the last decision").send("ctrl+u", "createtable", "enter", "pets", "enter").see("CreateTable pets")
	s.send(":", "compare with", "enter").see("═ Compare with").send("esc").see("═[3] Drift")
}

func TestKeysFromTheUsersConfigReachDispatchFooterAndHelp(t *testing.T) {
	t.Parallel()
	keys, err := keymap.Parse("[keys]\noplog.seal = \"ctrl+s\"\nglobal.undo = [\"f2\"]\n")
	if err != nil {
		t.Fatal(err)
	}
	s := openAt(t, Start{Project: core.Options{Dir: peopleProject(t)}}, keys, 120, 30).see("ctrl+s seal")
	s.send("s").miss("draft:").send("ctrl+s").see("draft: 1", "f2 undo").send("?", "undo").see("f2 ").send("esc", "f2").miss("draft:")
}

func TestTheMousePicksRowsTabsPanesAndChoices(t *testing.T) {
	t.Parallel()
	s := open(t, rivalColumns(t).Dir, 120, 30)
	s.click("[1] Oplog").click("AddColumn people.fax").see("ADD COLUMN fax").click("History").see("How column people.fax")
	s.update(tea.MouseMsg{X: 3, Y: 3, Button: tea.MouseButtonWheelDown})
	s.waitIdle()
	s.see("How column people.street")
	s.click("[2] Forks").click("Keep right's").see("Replay").miss("draft:").click("Keep right's").see("draft: 1 decision")
}

func TestCopyTakesTheSQLShown(t *testing.T) {
	t.Parallel()
	s := open(t, peopleProject(t), 80, 24).send("/", "fax", "enter", "c").see("Copied 1 line")
	want(t, "the clipboard", s.copied, "ALTER TABLE public.people ADD COLUMN fax text;\n")
}

func TestKeysThatArriveTogetherAreEachAKeyButAPasteIsNone(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	s := open(t, dir, 80, 24)
	s.update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("swy"), Paste: true})
	s.waitIdle()
	s.miss("draft:").send("kk/street").see("Search: street")
	s.update(tea.KeyMsg{Type: tea.KeyEnter})
	s.send("dwy")
	if log := read(t, dir, logPath); strings.Contains(log, "street") || strings.Contains(log, "Seal") {
		t.Fatal(log)
	}
}

func TestNamesCannotActOnTheTerminal(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	importSQL(t, dir, "CREATE TABLE \"顧客\x1b[2J\" (\"名前\u202e\" text DEFAULT 'a\x07b');")
	s := open(t, dir, 80, 24).see(`顧客\x1b[2J.名前\u202e`)
	for _, key := range []string{"]", "]", "]", "]", "f", "esc", "r", "x", "enter", "w", "]"} {
		if screen := s.send(key).screen(); strings.ContainsAny(screen, "\x1b\x07\u202e") {
			t.Fatalf("after %s: %q", key, screen)
		}
		s.checkFrame()
	}
}
