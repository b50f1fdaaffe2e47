package git

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// driverSettings are the merge and diff drivers. Each falls back to what the committed rule gives,
// so that a clone still merges where retrofit is missing or older. Exit code 2 is the driver's own conflict.
var driverSettings = [][2]string{
	{"merge.retrofit.name", "retrofit oplogs, merged by opid"},
	{"merge.retrofit.driver", `s=1; if command -v retrofit >/dev/null; then retrofit git merge %O %A %B; s=$?; fi; ` +
		`case $s in 0) ;; 2) exit 1 ;; *) git merge-file --union %A %O %B ;; esac`},
	{"diff.retrofit.textconv", `f() { retrofit git show "$1" 2>/dev/null || cat "$1"; }; f`},
}

// optOut is the setting that keeps the drivers out of a clone when it is false.
const optOut = "retrofit.drivers"

// Pattern is the gitattributes pattern for an oplog, by its path from the folder that the rule starts at.
func Pattern(file string) string {
	if path.Ext(file) == ".oplog" {
		return "*.oplog"
	}
	return "/" + strings.Map(func(r rune) rune {
		if r <= ' ' || strings.ContainsRune(`*[\`, r) {
			return '?'
		}
		return r
	}, file)
}

// Drivers is what a clone has of the merge and diff drivers for some oplogs.
type Drivers struct {
	// InRepository is false outside a work tree, and Declined true where the clone has opted out.
	InRepository, Declined bool

	beside            File
	attributes, rules string
	missingRules      []string
	missingSettings   [][2]string
}

// DriversFor looks at the clone around a file, for oplogs whose paths start from that file's folder.
func (f File) DriversFor(oplogs []string) Drivers {
	d := Drivers{beside: f}
	answer := f.lines("rev-parse", "--is-inside-work-tree", "--git-path", "info/attributes", "--show-prefix")
	if len(answer) != 3 || answer[0] != "true" {
		return d
	}
	d.InRepository, d.attributes = true, answer[1]
	if !filepath.IsAbs(d.attributes) {
		// The path climbs from the real folder, so it must not be cleaned against a symlink.
		d.attributes = f.folder() + string(filepath.Separator) + d.attributes
	}
	content, _ := os.ReadFile(d.attributes) // Install meets any error again
	d.rules = string(content)
	present := strings.Split(strings.ReplaceAll(d.rules, "\r", ""), "\n")
	for _, oplog := range oplogs {
		if rule := Pattern(answer[2]+oplog) + " merge=retrofit diff=retrofit"; !slices.Contains(present, rule) {
			present, d.missingRules = append(present, rule), append(d.missingRules, rule)
		}
	}
	set := map[string]string{}
	for _, line := range f.lines("config", "--get-regexp", `^(merge\.|diff\.)?retrofit\.`) {
		key, value, _ := strings.Cut(line, " ")
		set[key] = value
	}
	d.Declined = slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(set[optOut]))
	for _, setting := range driverSettings {
		if _, has := set[setting[0]]; !has {
			d.missingSettings = append(d.missingSettings, setting)
		}
	}
	return d
}

// Missing reports whether Install has anything to do.
func (d Drivers) Missing() bool { return len(d.missingRules)+len(d.missingSettings) > 0 }

// Install writes what is missing into the clone's own configuration and info/attributes. Nothing of it is committed.
func (d Drivers) Install() error {
	// The settings go first: a rule that names an undefined driver would merge as plain text.
	for _, setting := range d.missingSettings {
		if _, err := output(d.beside.command("config", "--local", setting[0], setting[1])); err != nil {
			return err
		}
	}
	if len(d.missingRules) == 0 {
		return nil
	}
	folder, _ := filepath.Split(d.attributes)
	if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	file, err := os.OpenFile(d.attributes, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	added := strings.Join(d.missingRules, "\n") + "\n"
	if d.rules != "" && !strings.HasSuffix(d.rules, "\n") {
		added = "\n" + added
	}
	_, err = file.WriteString(added)
	return errors.Join(err, file.Close())
}

// Oplogs lists the files of the work tree around a folder that the diff driver is set for.
func Oplogs(folder string) (found []string) {
	f := File(filepath.Join(folder, "any"))
	out, _ := output(f.command("--no-literal-pathspecs", "ls-files", "-z", "--cached", "--", ":(top,attr:diff=retrofit)")) // none, outside a repository
	for name := range strings.SplitSeq(string(out), "\x00") {
		if name != "" {
			found = append(found, filepath.Join(folder, name))
		}
	}
	return slices.Compact(found)
}
