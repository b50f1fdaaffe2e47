package tui

import (
	"strings"
	"testing"
)

func renameEmail(s *session) *session { return s.send("/", "email", "enter", "r", "address", "enter") }

// poll does what the watcher does once a second.
func (s *session) poll() *session {
	if s.watched.Load().Stale() {
		s.follow()
	}
	s.waitIdle()
	return s
}

func TestADraftIsReplayedOnAFileThatChanged(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	s := renameEmail(open(t, dir, 80, 24))
	addOp(t, dir, "AddColumn", "in=people", "name=age", "type=integer")
	s.poll().see("AddColumn people.age", "RenameColumn people.email", "draft: 1 decision")

	s.send("w")
	addOp(t, dir, "AddColumn", "in=people", "name=note", "type=text")
	s.send("y").see("nothing was written").send("w", "y").see("Written")
	log := read(t, dir, logPath)
	if note, rename := strings.Index(log, `"note"`), strings.Index(log, "RenameColumn"); note < 0 || rename < note {
		t.Fatal(log)
	}
}

func TestADraftThatNoLongerFitsIsKeptAndNotForced(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	s := renameEmail(open(t, dir, 80, 24))
	addOp(t, dir, "DropColumn", "on=people.email")
	theirs := read(t, dir, logPath)
	s.poll().see("files changed", "RenameColumn").send("w").see("does not fit").send("y", "R").see("email")
	want(t, "the log", read(t, dir, logPath), theirs)
	s.send("esc", "z").poll().see("DropColumn people.email").miss("files changed")
}

func TestQuittingWithADraftAsks(t *testing.T) {
	t.Parallel()
	s := renameEmail(open(t, peopleProject(t), 80, 24))
	s.send("q", "enter", "esc", "ctrl+c").see("nothing is written")
	if len(s.commands) > 0 {
		t.Fatal("it quit without a yes")
	}
	s.send("y")
	if len(s.commands) != 1 {
		t.Fatal("it did not quit")
	}
}

func TestDiscardCanBeRedone(t *testing.T) {
	t.Parallel()
	s := renameEmail(open(t, peopleProject(t), 80, 24)).send("s").see("draft: 2 decisions")
	s.send("X").miss("draft:").send("Z", "Z").see("draft: 2 decisions", "all sealed")
}

func TestABrokenProjectSaysWhyAndCanBeReadAgain(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	config := read(t, dir, "retrofit.toml")
	write(t, dir, "retrofit.toml", "colour = true\n"+config)
	s := open(t, dir, 80, 24).see("cannot be read", "retrofit.toml:1").send("a", "w", "j", "?", "esc")
	write(t, dir, "retrofit.toml", config)
	s.send("R").see("none sealed")
}
