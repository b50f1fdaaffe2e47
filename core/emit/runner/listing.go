package runner

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql/syntax"
)

// matcher is a pattern that is compiled when it is first used.
type matcher = func() *regexp.Regexp

// folder is the files below a folder that is being read.
type folder struct {
	// name is the folder's name in messages. If a single file was named, only is that file's name.
	name, dir, only string
	options         ReadOptions
	// files are paths with slashes, in the order of their names, less the hidden and the excluded.
	files    []string
	excluded int
	texts    map[string]string
	// comments are, for each file, those that may be a runner's.
	comments map[string][]syntax.Token
	// known are the files that the layout has a use for. outside are the SQL files next to a folder of migrations.
	known   map[string]bool
	outside []string
	// properties are the placeholders that Liquibase's files have defined so far.
	properties Vars
	// opening is the SQL that the runner's configuration runs at the start of a session. defaultSchema is the schema that it selects.
	opening       Script
	defaultSchema string
	// flyway is its configuration, and placeholder the pattern that this sets in the place of ${name}, if any.
	flyway      flywayConfig
	placeholder matcher
	advisories  []diag.Advisory
	// failure is the first file that could not be read.
	failure error
}

// deepest stops a cycle of symbolic links.
const deepest = 32

func openFolder(name, dir string, options ReadOptions) (*folder, error) {
	dir, err := filepath.Abs(dir)
	f := &folder{name: name, dir: dir, options: options, texts: map[string]string{}}
	if err == nil {
		err = f.walk(".")
	}
	if err != nil {
		return nil, diag.Refuse(BadFolder, "cannot read %s: %v", name, err).WithHint("name a folder that you may read")
	}
	return f, nil
}

func (f *folder) walk(dir string) error {
	found, err := os.ReadDir(f.path(dir))
	for _, item := range found {
		file, isDir := path.Join(dir, item.Name()), item.IsDir()
		if item.Type()&os.ModeSymlink != 0 {
			target, broken := os.Stat(f.path(file))
			isDir = broken == nil && target.IsDir()
		}
		switch {
		case err != nil, item.Name()[0] == '.', isDir && item.Name() == "node_modules":
		case f.excludes(file):
			f.excluded++
		case !isDir:
			f.files = append(f.files, file)
		case strings.Count(file, "/") > deepest:
			err = os.ErrInvalid
		default:
			err = f.walk(file)
		}
	}
	return err
}

func (f *folder) excludes(file string) bool { return f.options.Excludes(f.show(file)) }

// Excludes reports whether a pattern of Exclude matches the end of a path.
func (o ReadOptions) Excludes(file string) bool {
	return slices.ContainsFunc(o.Exclude, func(pattern string) bool {
		return matchParts(strings.Split("**/"+strings.TrimPrefix(path.Clean(pattern), "/"), "/"), strings.Split(path.Clean(filepath.ToSlash(file)), "/"))
	})
}

// matchParts matches a path part by part. ** stands for any number of parts.
func matchParts(pattern, parts []string) bool {
	switch {
	case len(pattern) == 0:
		return len(parts) == 0
	case pattern[0] == "**":
		return matchParts(pattern[1:], parts) || len(parts) > 0 && matchParts(pattern, parts[1:])
	case len(parts) == 0:
		return false
	}
	matched, _ := path.Match(pattern[0], parts[0]) // Check has seen the pattern
	return matched && matchParts(pattern[1:], parts[1:])
}

func (f *folder) path(file string) string { return filepath.Join(f.dir, filepath.FromSlash(file)) }

func (f *folder) show(file string) string {
	if f.only != "" && file == f.files[0] {
		return f.only
	}
	return filepath.Join(f.name, filepath.FromSlash(file))
}

func (f *folder) has(file string) bool { return slices.Contains(f.files, file) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// text returns a file's text, with line feeds. A file that cannot be read is empty, and sets failure.
func (f *folder) text(file string) string {
	content, known := f.texts[file]
	if !known {
		raw, err := text.ReadAs(f.show(file), f.path(file))
		if f.failure == nil {
			f.failure = err
		}
		content = syntax.WithLineFeeds(raw)
		f.texts[file] = content
	}
	return content
}

// optionalText is text for a file that need not be there.
func (f *folder) optionalText(file string) string {
	if !exists(f.path(file)) {
		return ""
	}
	return f.text(file)
}

func (f *folder) markKnown(files ...string) {
	if f.known == nil {
		f.known = map[string]bool{}
	}
	for _, file := range files {
		f.known[file] = true
	}
}

func (f *folder) where(keep func(file string) bool) []string {
	return slices.DeleteFunc(slices.Clone(f.files), func(file string) bool { return !keep(file) })
}

func (f *folder) matching(pattern matcher) []string { return f.where(pattern().MatchString) }

// matchingWith is matching with a quick test first: a name must contain some text.
func (f *folder) matchingWith(needed string, pattern matcher) []string {
	return f.where(func(file string) bool { return strings.Contains(file, needed) && pattern().MatchString(file) })
}

func (f *folder) matchingBesideSQL(pattern matcher) []string {
	return f.where(func(file string) bool { return !isSQL(file) && pattern().MatchString(file) })
}

func isSQL(file string) bool { return strings.EqualFold(path.Ext(file), ".sql") }

func (f *folder) sql() []string { return f.where(isSQL) }

// topSQL returns the SQL files that are in no subfolder.
func (f *folder) topSQL() []string {
	return f.where(func(file string) bool { return isSQL(file) && !strings.Contains(file, "/") })
}

// subfolders returns the folders that hold SQL at any depth, parents first.
func (f *folder) subfolders() []string {
	var dirs []string
	for _, file := range f.sql() {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (f *folder) below(dir string) *folder {
	inner := &folder{name: f.show(dir), dir: f.path(dir), options: f.options, texts: map[string]string{}}
	for _, file := range f.files {
		if rest, found := strings.CutPrefix(file, dir+"/"); found {
			inner.files = append(inner.files, rest)
		}
	}
	return inner
}

func first(files []string) string {
	if len(files) == 0 {
		return ""
	}
	return files[0]
}

// fileLike returns a function that detects a layout by its files' names.
func fileLike(needed string, pattern matcher) func(f *folder) string {
	return func(f *folder) string { return first(f.matchingWith(needed, pattern)) }
}

// commented returns a function that detects a layout by its comments.
func commented(pattern matcher) func(f *folder) string {
	return func(f *folder) string {
		for _, file := range f.topSQL() {
			if f.hasComment(file, pattern) {
				return file
			}
		}
		if f.only != "" && f.hasComment(f.files[0], pattern) {
			return f.files[0]
		}
		return ""
	}
}

func (f *folder) hasComment(file string, pattern matcher) bool {
	comments, known := f.comments[file]
	if !known {
		if f.comments == nil {
			f.comments = map[string][]syntax.Token{}
		}
		comments = directives(f.text(file))
		f.comments[file] = comments
	}
	return slices.ContainsFunc(comments, func(comment syntax.Token) bool { return pattern().MatchString(comment.Text) })
}
