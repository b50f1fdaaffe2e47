package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// A question to a terminal that does not answer stalls the program for five seconds.
func TestNothingIsAskedOfASilentTerminal(t *testing.T) {
	cmd := exec.Command("retrofit", "--version")
	cmd.Env = append(os.Environ(), "TERM=xterm-256color", "CI=", "NO_COLOR=")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	out, _ := io.ReadAll(terminal) // a pty ends in an error
	if err := cmd.Wait(); err != nil || !strings.HasPrefix(string(out), "retrofit") || strings.Contains(string(out), "\x1b") {
		t.Fatalf("%v: %q", err, out)
	}
}
