package core

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/code"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project/git"
	"example.com/retrofit/core/project/store"
)

// The codes of git's merge and diff drivers.
const (
	DriversInstalled diag.Code = "git-drivers-installed"
	DriversFailed    diag.Code = "git-drivers-failed"
	OpContested      diag.Code = "op-removed-and-revised"
)

func (d *Draft) drivers() git.Drivers {
	var paths []string
	for _, file := range d.logs {
		paths = append(paths, file.path)
	}
	return d.inRepository().DriversFor(paths)
}

// InstallDrivers gives the clone the merge and diff drivers. It reports whether anything was missing.
func (d *Draft) InstallDrivers() (bool, error) {
	if _, err := d.SelectAll().Selected(); err != nil {
		return false, err
	}
	drivers := d.drivers()
	if !drivers.InRepository {
		return false, diag.Refuse(DriversFailed, "%s is in no git work tree", d.Root()).WithHint("run git init first")
	}
	if err := drivers.Install(); err != nil {
		return false, driversRefusal(err)
	}
	return drivers.Missing(), nil
}

func driversRefusal(err error) *diag.Refusal {
	return diag.Refuse(DriversFailed, "the clone lacks the merge driver, so a cherry-pick or revert may take along a neighbouring op: %v", err).
		WithHint("`retrofit git install` tries again, and `git config retrofit.drivers false` goes without")
}

// ensureDrivers installs the drivers after a write, and adds a note if that changed the clone.
func (d *Draft) ensureDrivers() []diag.Advisory {
	if d.Direct() || len(d.logs) == 0 {
		return nil
	}
	drivers := d.drivers()
	if drivers.Declined || !drivers.Missing() {
		return nil
	}
	if err := drivers.Install(); err != nil {
		return []diag.Advisory{tail.Warning(driversRefusal(err))}
	}
	return []diag.Advisory{diag.Note(DriversInstalled, "this clone now merges oplogs by opid, and shows their ops by name in git diff").
		WithHint("the settings are in .git/config and .git/info/attributes; other clones get them at their first write, or from `retrofit git install`")}
}

func readLog(path string) (*oplog.Log, error) {
	content, err := text.Read(path)
	if err != nil {
		return nil, err
	}
	return oplog.Parse(path, content)
}

// MergeFiles is git's merge driver: it merges three versions of an oplog by opid, into the file of ours.
// conflicts reports whether git must stop.
func MergeFiles(base, ours, theirs string) (advisories []diag.Advisory, conflicts bool, err error) {
	var logs [3]*oplog.Log
	for i, path := range []string{ours, theirs, base} {
		logs[i], err = readLog(path)
		if info, statErr := os.Stat(path); i == 2 && statErr == nil && info.Size() == 0 {
			// Both sides added the file.
			logs[i], err = oplog.Parse(path, oplog.New(logs[0].Engine()).String())
		}
		if err != nil {
			return nil, false, err
		}
	}
	var held []oplog.OpID
	for side := range 2 {
		held = append(held, reconcile.EditsOfMoved(logs[2], logs[1-side], besideLogs(logs[side], nil))...)
	}
	merged, err := oplog.Merge(logs[2], logs[0], logs[1], held...)
	if err != nil {
		return nil, false, diag.Refuse(oplog.CodeMalformed, "%v", err).WithHint("keep one engine-version line in the merged file")
	}
	merged.Log = tail.PassNeeds(merged.Log, merged.Removed)
	for _, line := range merged.Log.Lines() {
		if slices.Contains(held, line.ID) {
			advisories = append(advisories, diag.Warn(reconcile.CodeEditConflicts, "one side removed or revised %s %s, whose element has moved to another schema, where a later op may repeat its edit", line.Kind, line.ID).
				WithHint("`retrofit reconcile --clean --drop %s` takes the edit out of both logs; to keep a revision, leave out --drop and check the later op", line.ID))
		} else if _, contested := merged.Contested[line.ID]; contested {
			advisories = append(advisories, diag.Warn(OpContested, "one side lacks %s %s, and the other revised it", line.Kind, line.ID).
				WithHint("`retrofit reconcile --clean` keeps it, and with `--drop %s` leaves it out", line.ID))
		}
	}
	needed := neededLogs(merged.Log)
	// The later ops cannot be carried while an op stands twice. Reconcile makes up for that, but a rebase or a pick
	// would go on without it. In a merge into another branch, ours is not the order to keep.
	stops := false
	if len(merged.Log.Doubled()) > 0 && (!git.Merging() || git.File("any").OnDefaultBranch()) {
		merged.Log = reconcile.SkipPicked(besideLogs(merged.Log, needed), logs[2], logs[0], logs[1], code.Renamed)
		if doubled := merged.Log.Doubled(); len(doubled) > 0 && !git.Merging() {
			stops = true
			advisories = append(advisories, diag.Warn(oplog.CodeDuplicateOpid, "both sides have op %s, in different versions or places", doubled[0].ID).
				WithHint("run `retrofit reconcile --clean` before you continue"))
		}
	}
	for side := range 2 {
		var failed []oplog.OpID
		merged.Log, failed = reconcile.CarryEdits(besideLogs(merged.Log, needed), logs[side], logs[1-side], code.Renamed)
		for _, id := range failed {
			merged.Contested[id] = oplog.Contest{Ours: side == 0}
			advisories = append(advisories, diag.Warn(reconcile.CodeEditConflicts, "op %s states a whole definition, and its own edit conflicts with that definition as it now stands before it", id).
				WithHint("`retrofit reconcile --clean` keeps the op as it was written; then give it the text that it should have with `retrofit op revise %s`", id))
		}
	}
	merged.Log = reconcile.ReopenFork(merged.Log, [2]*oplog.Log{logs[0], logs[1]}, true)
	if err := os.WriteFile(ours, []byte(merged.String()), 0o666); err != nil {
		return nil, false, diag.Refuse(store.WriteFailed, "%v", err).WithHint("name a file that you may write to")
	}
	if written, err := oplog.Parse("", merged.String()); err == nil {
		if err := cmp.Or(written.Verify(), reconcile.VerifyBlocks(written)); err != nil {
			broken := tail.Warning(diag.From(err))
			broken.Place = diag.Place{}
			advisories = append(advisories, broken)
		}
	}
	return advisories, stops || len(merged.Contested) > 0, nil
}

// ShowFile is git's diff driver: it gives one version of an oplog with its elements by name.
func ShowFile(path string) (string, error) {
	log, err := readLog(path)
	if err != nil {
		return "", err
	}
	return besideLogs(log, neededLogs(log)).Listing(), nil
}

func besideLogs(log *oplog.Log, others []*oplog.Log) tail.Logs {
	return tail.New(make([]string, 1+len(others)), append([]*oplog.Log{log}, others...), 0, nil)
}

// neededLogs finds, in the work tree, the logs that hold the other schemas' elements that a log names.
// Git gives the driver a temporary file, which says nothing of its project.
func neededLogs(log *oplog.Log) (needed []*oplog.Log) {
	wanted := tail.Needs(log)
	if len(wanted) == 0 {
		return nil
	}
	folder, _ := os.Getwd() // with none, git finds no files
	var others []*oplog.Log
	for _, path := range git.Oplogs(folder) {
		if other, err := readLog(path); err == nil && other.Len() > 0 && other.Lines()[0].ID != log.Lines()[0].ID {
			others = append(others, other)
		}
	}
	slices.SortFunc(others, func(a, b *oplog.Log) int { return strings.Compare(a.File(), b.File()) })
	for ; len(wanted) > 0; wanted = wanted[1:] {
		if at := slices.IndexFunc(others, func(other *oplog.Log) bool { _, has := other.Index(wanted[0]); return has }); at >= 0 {
			needed, wanted = append(needed, others[at]), append(wanted, tail.Needs(others[at])...)
			first := others[at].Lines()[0].ID
			others = slices.DeleteFunc(others, func(other *oplog.Log) bool { return other.Lines()[0].ID == first })
		}
	}
	return needed
}
