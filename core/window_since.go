package core

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/git"
)

// SinceLogUnknown refuses a revision at which it cannot be told whether, or where, a schema had a log.
const SinceLogUnknown diag.Code = "since-log-unknown"

// lengthAt returns how many ops a schema's log had at a git revision.
func (d *Draft) lengthAt(revision string, s project.Schema, lines []oplog.Line) (int, error) {
	old, err := d.logAt(revision, s, lines)
	if old == nil {
		return 0, err
	}
	if err := old.Check(); err != nil {
		return 0, err
	}
	for i, line := range old.Lines() {
		if i >= len(lines) || line.ID != lines[i].ID || !line.SameAct(lines[i]) {
			return 0, diag.Refuse(SinceNotPrefix, "the log at %s is not the start of this one: its op %s is missing here, moved or revised", revision, line.ID).
				At(old.Place(line)).WithHint("merge %s and reconcile with its ops first, or say which op the database is at with --from", revision)
		}
	}
	return old.Len(), nil
}

// logAt returns a schema's log as a git revision has it, or nil if the schema had none yet.
func (d *Draft) logAt(revision string, s project.Schema, lines []oplog.Line) (*oplog.Log, error) {
	file := pathAt(revision, d.inRepository(), s)
	if file.Lacks(revision) {
		var err error
		file, err = d.movedLog(revision, s, lines)
		if file == "" {
			return nil, err
		}
	}
	path := d.relative(string(file))
	content, err := file.Show(revision)
	if err != nil {
		return nil, diag.Refuse(SinceUnknown, "git cannot show %s at %s: %v", path, revision, err).
			WithHint("name a branch, tag or commit that this clone has; a shallow clone may need git fetch first")
	}
	source, err := text.Decode(revision+":"+path, bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	return oplog.Parse(revision+":"+path, source)
}

// pathAt returns where a retrofit.toml had a schema's log at a git revision, which may be from before a schema move.
// Where there is none to read, the log is looked for where it is now.
func pathAt(revision string, config git.File, s project.Schema) git.File {
	content, _ := config.Show(revision)
	source, _ := text.Decode(project.File, bytes.NewReader(content), 0)
	if parsed, err := project.Parse(source); err == nil {
		if was, err := parsed.Schema(s.Name); err == nil {
			s.Path = was.Path
		}
	}
	return git.File(filepath.Join(filepath.Dir(string(config)), s.Path))
}

// movedLog looks through a whole revision for a log that is not in its place there, by its first op. It returns "" for a schema
// that is newer than the revision. Taking a moved log for a new one would make every table again, so it refuses when in doubt.
func (d *Draft) movedLog(revision string, s project.Schema, lines []oplog.Line) (git.File, error) {
	refuse := func(format string, args ...any) (git.File, error) {
		return "", diag.Refuse(SinceLogUnknown, format, args...).
			WithHint("say which op the database is at with --from OPID, or leave both out if it is empty")
	}
	here := git.File(filepath.Join(d.Root(), s.Path))
	if len(lines) == 0 {
		return "", nil
	}
	if here.Ignored() {
		return refuse("git ignores %s, so no revision says what it held", s.Path)
	}
	exists := func(file git.File) bool { _, err := os.Stat(string(file)); return err == nil }
	found := here.Search(revision, here.Suffixes(), []string{lines[0].Kind + "(" + lines[0].ID.String()})
	if moved := slices.DeleteFunc(slices.Clone(found), exists); len(moved) == 1 {
		return moved[0], nil
	}
	if len(found) > 0 {
		return refuse("at %s there is no %s, and its ops are in %s, of which it may be a copy", revision, s.Path, d.relative(string(found[0])))
	}
	if !d.inRepository().Lacks(revision) {
		return "", nil
	}
	for _, config := range here.Search(revision, []string{project.File}, []string{"schema"}) {
		if was := pathAt(revision, config, s); !exists(config) && !was.Lacks(revision) {
			return was, nil
		}
	}
	return "", nil
}
