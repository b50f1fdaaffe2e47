// Pictures drives retrofit's demo in tmux, and saves its screens as the SVG files of the docs.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const columns, rows = 124, 32

// scene is some keys, the text that shows when they have had their effect, and the picture to take then, if any.
type scene struct{ keys, shows, picture string }

var scenes = []scene{
	{"", "done twice", ""},
	{"Enter Enter", "1 conflict to decide", ""},
	{"Enter", "✓ clean", "forks"},
	{"Enter", "ready to close", ""},
	{"a 3", "0/1 answered", ""},
	{"Enter", "take this choice", "drift"},
	{"Enter", "✓ in the draft", ""},
	{"4 j", "about 2000 rows", "plan"},
	{"v", "✓ applied", "side-by-side"},
	{"1 a extract Enter users Enter addresses=street,city Tab", "CREATE TABLE public.addresses", "form"},
	{"Escape", "a add", ""},
	{"k k k k k k", "DROP COLUMN fax", "oplog"},
	{"w", "y write", "review"},
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: pictures RETROFIT FOLDER")
	}
	if err := shoot(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func tmux(args ...string) (string, error) {
	out, err := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-L", fmt.Sprint("retrofit-pictures-", os.Getpid())}, args...)...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("tmux %s: %w: %s", args[0], err, out)
	}
	return string(out), err
}

func shoot(program, folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if _, err := tmux("new-session", "-d", "-x", fmt.Sprint(columns), "-y", fmt.Sprint(rows), "env", "NO_COLOR=", "XDG_CONFIG_HOME="+folder, program, "demo"); err != nil {
		return err
	}
	defer tmux("kill-server") //nolint:errcheck // the demo tidies up when its terminal goes
	for _, s := range scenes {
		if _, err := tmux(append([]string{"send-keys"}, strings.Fields(s.keys)...)...); err != nil {
			return err
		}
		screen, err := await(s.shows)
		if err == nil && s.picture != "" {
			err = os.WriteFile(filepath.Join(folder, s.picture+".svg"), []byte(svg(screen)), 0o666)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// await returns the screen, with its colours, once it shows a text and has stopped changing.
func await(text string) (screen string, err error) {
	for range 200 {
		time.Sleep(300 * time.Millisecond)
		last := screen
		screen, err = tmux("capture-pane", "-p", "-e", "-N")
		if err != nil || screen == last && strings.Contains(styling.ReplaceAllString(screen, ""), text) {
			return screen, err
		}
	}
	return "", fmt.Errorf("%q never showed:\n%s", text, screen)
}
