package runner

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

// The codes of reading.
const (
	BadFolder  diag.Code = "import-folder"
	Dialect    diag.Code = "import-dialect"
	LayoutRead diag.Code = "import-layout"
	PassedOver diag.Code = "import-files-passed-over"
)

// ReadOptions say how files are read.
type ReadOptions struct {
	// Runner, if given, names the layout, which is otherwise told from the files.
	Runner Name
	// Vars are the values of placeholders.
	Vars Vars
	// Exclude are patterns of the files and folders to leave out.
	Exclude []string
	// Schema is the one that migrations start in.
	Schema string
}

// Script is what a runner sends to the server for one file.
type Script struct {
	Name, Text string
	// Continues says that it runs in the session of the script before it.
	Continues bool
	// Inherits is what it keeps of that session otherwise.
	Inherits Carryover
	// InTransaction says that the runner opens a transaction around it. CommitLines are those before which it commits and opens another.
	InTransaction bool
	CommitLines   []int
}

// Migrations is a folder or a file as its runner would apply it to an empty database.
type Migrations struct {
	Runner     Name
	Scripts    []Script
	Advisories []diag.Advisory
	// MayHoldDowns says that a folder showed no layout, and none was named.
	MayHoldDowns bool
}

// entry is a file in its place in a runner's order.
type entry struct {
	file      string
	continues bool
}

func entries(files []string) []entry {
	listed := make([]entry, len(files))
	for i, file := range files {
		listed[i].file = file
	}
	return listed
}

// script is a Script while its down part is removed and its placeholders are filled in.
type script struct {
	Script
	// file is its path in the folder.
	file   string
	folder *folder
}

func (s *script) placeAt(offset int) diag.Place {
	place := (&syntax.Stmt{Text: s.Text, Line: 1}).PlaceAt(offset)
	place.File = s.Name
	return place
}

// noTransactionMark matches the comments that turn a runner's transaction off, where it then sends the statements one by one.
var noTransactionMark = text.Pattern(`(?i)^--\s*(\+goose\s+no transaction|\+migrate\s+up\s+notransaction|atlas:txmode\s+none|-- tern: disable-tx|! no-transaction)`)

// runsInTransaction is also true where the runner sends the file as one query.
func (s *script) runsInTransaction(layout *Layout) bool {
	switch layout.Name {
	case Plain, "paired", "sqitch":
		return false
	case "flyway":
		return !strings.EqualFold(s.folder.flywayConf(s.file, "executeInTransaction"), "false")
	}
	return !s.folder.hasComment(s.file, noTransactionMark)
}

// Check refuses options that name no layout, or hold a broken pattern.
func (o ReadOptions) Check() error {
	if layout := layoutNamed(o.Runner); o.Runner != "" && (layout == nil || layout.list == nil) {
		return diag.Refuse(Unknown, "there is no layout %q to read", string(o.Runner)).WithHint("use one of %s", strings.Trim(fmt.Sprint(Readable()), "[]"))
	}
	for _, pattern := range o.Exclude {
		if _, err := path.Match(pattern, ""); err != nil {
			return diag.Refuse(BadFolder, "%q is not a pattern", pattern).WithHint("--exclude takes *, ?, [a-z] and **")
		}
	}
	return nil
}

// ReadFolder reads the folder at dir, which messages call name.
func ReadFolder(name, dir string, options ReadOptions) (*Migrations, error) {
	f, err := openFolder(name, dir, options)
	if err != nil {
		return nil, err
	}
	f, layout, err := f.locate()
	if err == nil {
		err = cmp.Or(f.refuseCode(layout), f.refuseDialects(), f.failure)
	}
	if err != nil {
		return nil, err
	}
	listed, err := layout.list(f)
	if err := cmp.Or(f.failure, err); err != nil {
		return nil, err
	}
	if len(listed) == 0 {
		return nil, f.refuseEmpty(layout)
	}
	read, err := f.apply(layout, listed)
	if err != nil {
		return nil, err
	}
	read.MayHoldDowns = layout == &plain && options.Runner == ""
	if layout != &plain {
		note := diag.Note(LayoutRead, "%s is read in the layout %s: %s", f.name, layout.Name, text.Count(len(listed), "file"))
		read.Advisories = append([]diag.Advisory{note}, read.Advisories...)
	}
	read.Advisories = append(read.Advisories, f.warnOfSkipped(layout, listed)...)
	return read, nil
}

// ReadFile reads one file, whose comments or name may show it to be a runner's. at is its path.
func ReadFile(name, at, content string, options ReadOptions) (*Migrations, error) {
	file := filepath.Base(at)
	f := &folder{name: filepath.Dir(name), dir: filepath.Dir(at), options: options, files: []string{file}, only: name}
	f.texts = map[string]string{file: syntax.WithLineFeeds(content)}
	layout := layoutNamed(options.Runner)
	if layout == nil {
		var err error
		layout, err = f.detect(func(layout Layout) bool { return layout.up != nil })
		if err != nil {
			return nil, err
		}
	}
	return f.apply(layout, entries(f.files))
}

func (f *folder) apply(layout *Layout, listed []entry) (*Migrations, error) {
	read := &Migrations{Runner: layout.Name}
	for _, e := range listed {
		s := &script{Script{Name: f.show(e.file), Text: f.text(e.file), Continues: e.continues}, e.file, f}
		if len(read.Scripts) > 0 {
			s.Inherits = layout.keeps
		}
		s.InTransaction = s.runsInTransaction(layout)
		if f.failure != nil {
			return nil, f.failure
		}
		if err := s.refuseInvisibleInMarks(layout); err != nil {
			return nil, err
		}
		if layout.up != nil {
			if err := layout.up(s); err != nil {
				return nil, err
			}
		}
		if err := cmp.Or(s.refuseDownPart(layout), s.fillTemplates(layout)); err != nil {
			return nil, err
		}
		if f.opening.Text != "" && !s.Continues {
			f.opening.InTransaction = s.InTransaction
			read.Scripts, s.Continues = append(read.Scripts, f.opening), true
		}
		read.Scripts = append(read.Scripts, s.Script)
	}
	read.Advisories = f.advisories
	return read, nil
}

// locate finds the layout, and the folder that it applies to: a project's folder may be named in place of its migrations.
func (f *folder) locate() (*folder, *Layout, error) {
	if filepath.Base(f.dir) == "deploy" && exists(f.path("../"+sqitchPlan)) && f.options.Runner != Plain {
		above, err := openFolder(filepath.Join(f.name, ".."), filepath.Dir(f.dir), f.options)
		return above, layoutNamed("sqitch"), err
	}
	if layout := layoutNamed(f.options.Runner); layout != nil {
		return f, layout, nil
	}
	layout, err := f.detect(nil)
	if err != nil || layout != &plain {
		return f, layout, err
	}
	var inner []*folder
	for _, dir := range f.subfolders() {
		below := f.below(dir)
		if slices.ContainsFunc(inner, func(other *folder) bool { return strings.HasPrefix(below.dir, other.dir+string(filepath.Separator)) }) {
			continue
		}
		found, err := below.detect(nil)
		if err != nil {
			return f, nil, err
		}
		if found != &plain {
			inner, layout = append(inner, below), found
		}
	}
	switch {
	case len(inner) == 0:
		return f, &plain, nil
	case len(inner) > 1 || slices.ContainsFunc(f.sql(), func(file string) bool { return leadingNumber(file) != "" }):
		return f, nil, cmp.Or(f.refuseDialects(), error(diag.Refuse(BadFolder, "%s holds migrations in more than one folder, such as %s", f.name, inner[0].name).
			WithHint("name each folder as a source, in the order that they run")))
	}
	for _, file := range f.sql() {
		if !strings.HasPrefix(f.path(file), inner[0].dir+string(filepath.Separator)) {
			inner[0].outside = append(inner[0].outside, f.show(file))
		}
	}
	return inner[0], layout, nil
}

// detect returns the layout that fits a folder best, among those that are accepted. A tie is refused.
func (f *folder) detect(accept func(Layout) bool) (*Layout, error) {
	for wanted := byManifest; wanted >= byConvention; wanted-- {
		var found *Layout
		var foundIn string
		for i := range layouts {
			layout := &layouts[i]
			if layout.detect == nil || layout.rank != wanted || accept != nil && !accept(*layout) {
				continue
			}
			switch file := layout.detect(f); {
			case file == "":
			case found != nil:
				return nil, diag.Refuse(BadFolder, "%s is in the layout %s, and %s in the layout %s", f.show(foundIn), found.Name, f.show(file), layout.Name).
					WithHint("say which runner applies them with --runner, or leave some out with --exclude")
			default:
				found, foundIn = layout, file
			}
		}
		if found != nil {
			return found, f.failure
		}
	}
	return &plain, f.failure
}

func (f *folder) refuseEmpty(layout *Layout) error {
	switch {
	case f.excluded > 0 && len(f.sql()) == 0:
		return diag.Refuse(BadFolder, "--exclude leaves no .sql file in %s", f.name).WithHint("narrow the pattern")
	case len(f.sql()) == 0:
		return diag.Refuse(BadFolder, "%s holds no .sql files", f.name).WithHint("name the folder that holds the migrations")
	}
	return diag.Refuse(BadFolder, "%s holds no file that runs in the layout %s", f.name, layout.Name).
		WithHint("name the folder that holds the migrations, or another layout with --runner")
}

// warnOfSkipped warns of the SQL files that neither run nor have another part in the layout.
func (f *folder) warnOfSkipped(layout *Layout, listed []entry) []diag.Advisory {
	for _, e := range listed {
		f.markKnown(e.file)
	}
	strays := f.outside
	for _, file := range f.files {
		if !f.known[file] && sqlLike().MatchString(file) {
			strays = append(strays, f.show(file))
		}
	}
	if len(strays) == 0 {
		return nil
	}
	return []diag.Advisory{diag.Warn(PassedOver, "not read, since they do not run in the layout %s: %s", layout.Name, text.Some(strays)).
		WithHint("name a file as a source of its own if it is needed, or leave it out with --exclude")}
}
