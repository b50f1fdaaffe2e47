package tui

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views"
)

const roleVariable = "RETROFIT_TEST_ROLE"

// TestMain lets the test binary stand in for the program on a terminal.
func TestMain(m *testing.M) {
	var err error
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "panic":
		err = run(context.Background(), func(ctx context.Context) *app {
			a := newApp(ctx, Start{}, keymap.Default())
			a.Run(views.Job{Work: func(context.Context, func(func())) func() { panic("a job's fault") }})
			return a
		})
	default:
		err = Run(context.Background(), Start{})
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// terminal is the program on a pty that answers nothing.
type terminal struct {
	t        testing.TB
	cmd      *exec.Cmd
	pty, tty *os.File
	cooked   *term.State
	mutex    sync.Mutex
	output   strings.Builder
	// seen is how much of the output await has got past.
	seen int
	more chan struct{}
}

func onTerminal(t testing.TB, dir string, env ...string) *terminal {
	self, err := os.Executable()
	x := &terminal{t: t, cmd: exec.Command(self), more: make(chan struct{}, 1)}
	if err == nil {
		x.pty, x.tty, err = pty.Open()
	}
	if err == nil {
		err = pty.Setsize(x.tty, &pty.Winsize{Rows: 60, Cols: 200})
	}
	if err != nil {
		t.Fatal(err)
	}
	x.cooked, _ = term.GetState(int(x.tty.Fd()))
	x.cmd.Env = append(append(os.Environ(), roleVariable+"=program", "TERM=xterm-256color", "CI=", "NO_COLOR=", "VISUAL=", "XDG_CONFIG_HOME="+t.TempDir()), env...)
	x.cmd.Dir, x.cmd.Stdin, x.cmd.Stdout, x.cmd.Stderr = dir, x.tty, x.tty, x.tty
	x.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := x.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.close)
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := x.pty.Read(buffer)
			if err != nil {
				return
			}
			x.mutex.Lock()
			x.output.Write(buffer[:n])
			x.mutex.Unlock()
			select {
			case x.more <- struct{}{}:
			default:
			}
		}
	}()
	return x
}

func (x *terminal) close() {
	_ = x.cmd.Process.Kill()
	_ = x.cmd.Wait()
	x.pty.Close()
	x.tty.Close()
}

func (x *terminal) text() string {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	return x.output.String()
}

// await reads on until each of some texts has come, in order.
func (x *terminal) await(texts ...string) *terminal {
	x.t.Helper()
	for patience := time.After(time.Minute); len(texts) > 0; {
		if at := strings.Index(x.text()[x.seen:], texts[0]); at >= 0 {
			x.seen, texts = x.seen+at+len(texts[0]), texts[1:]
			continue
		}
		select {
		case <-x.more:
		case <-patience:
			x.t.Fatalf("%q never came after %q", texts[0], x.text()[x.seen:])
		}
	}
	return x
}

func (x *terminal) send(keys string) *terminal {
	if _, err := x.pty.WriteString(keys); err != nil {
		x.t.Fatal(err)
	}
	return x
}

// restored checks that the terminal is as it was found.
func (x *terminal) restored() *terminal {
	x.t.Helper()
	x.await(ansi.ResetModeMouseButtonEvent, ansi.ResetModeAltScreenSaveCursor, ansi.ShowCursor)
	for patience := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		// Through the pty, since the tty is gone with the program's session.
		if now, err := term.GetState(int(x.pty.Fd())); err == nil && *now == *x.cooked {
			return x
		} else if time.Now().After(patience) {
			x.t.Fatal("the terminal is still raw", err)
		}
	}
}

func TestTheTerminalIsRestored(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	t.Run("on quitting", func(t *testing.T) { onTerminal(t, dir).await("none sealed").send("q").restored() })
	t.Run("on a signal", func(t *testing.T) {
		x := onTerminal(t, dir).await("none sealed")
		_ = x.cmd.Process.Signal(syscall.SIGHUP)
		x.restored()
	})
	t.Run("on a panic", func(t *testing.T) {
		if x := onTerminal(t, dir, roleVariable+"=panic").restored().await("a job's fault"); x.cmd.Wait() == nil {
			t.Fatal("it ended well")
		}
	})
	t.Run("and taken back after ctrl+c in the editor", func(t *testing.T) {
		x := onTerminal(t, dir, "EDITOR=echo editing; read line; :").await("none sealed").send("sUyE").await("editing")
		x.send("\x03").await("draft: 2 decisions", "the editor failed")
	})
	t.Run("for the editor", func(t *testing.T) {
		editor := `EDITOR=edit() { echo editing; read line; sed s/fax/$line/ "$1" >"$1.new" && mv "$1.new" "$1"; }; edit`
		x := onTerminal(t, dir, editor).await("none sealed").send("E").restored().await("editing").send("telex\n")
		x.await(ansi.SetModeAltScreenSaveCursor, "[1] Oplog", "people.telex")
		if !strings.Contains(x.send("w").await("Review").text()[strings.Index(x.text(), "editing"):], ansi.SetModeMouseButtonEvent) {
			t.Fatal("the mouse is off")
		}
	})
}

var (
	colour      = regexp.MustCompile(`\x1b\[(\d+;)*([349]|10)\d(;\d+)*m`)
	fixedColour = regexp.MustCompile(`[34]8;[25];`)
)

func TestColoursAreTheTerminalsOwnOrNone(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	if out := onTerminal(t, dir).await("ALTER").text(); !colour.MatchString(out) || fixedColour.MatchString(out) {
		t.Errorf("with colour: %q", out)
	}
	if out := onTerminal(t, dir, "NO_COLOR=1").await("ALTER").text(); colour.MatchString(out) || !strings.Contains(out, "7m>") {
		t.Errorf("with NO_COLOR: %q", out)
	}
}

func TestTheProgramFollowsTheFileAndTheSizeAndSetsTheClipboard(t *testing.T) {
	t.Parallel()
	dir := peopleProject(t)
	x := onTerminal(t, dir).await("none sealed")
	addOp(t, dir, "AddColumn", "in=people", "name=age", "type=integer")
	x.await(" age integer").send("c").await(ansi.SetSystemClipboard("ALTER TABLE public.people ADD COLUMN age integer;\n"))
	_ = pty.Setsize(x.pty, &pty.Winsize{Rows: 5, Cols: 30})
	x.await("retrofit needs")
}
