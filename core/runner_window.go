package core

import (
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/runner"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
)

// The codes for a window that a runner's folder holds already, and for an op that the folder holds in an earlier form.
const (
	WindowWritten    diag.Code = "window-already-written"
	WrittenOpChanged diag.Code = "written-op-changed"
)

// runnerWindow is Window for a runner's folder. With no start, it goes on from the windows that the folder's files name.
func (d *Draft) runnerWindow(options MigrateOptions, written []runner.Written) (*history.History, emit.Window, error) {
	replay, err := d.ValidHistory()
	if err != nil {
		return nil, nil, err
	}
	selected, _ := d.Selected() // ValidHistory has checked it
	bounds := options.Bounds
	open := openIn(written)
	switch {
	case len(open) > 0 && (options.Phase != Contract || options.Release != open[0].Release):
		return nil, nil, diag.Refuse(ReleaseOpen, "%s opens the release %s, and no file closes it", open[0].File, open[0].Release).
			WithHint("write --phase contract --release %s first; or, if it was given up or never ran, delete its files", open[0].Release)
	case len(open) > 0 && len(bounds.From)+len(bounds.To) == 0 && bounds.Since == "":
		for _, w := range open {
			bounds.From, bounds.To = append(bounds.From, w.From.String()), append(bounds.To, w.To.String())
		}
		return d.Window(bounds)
	case len(open) > 0:
		return d.Window(bounds)
	}
	goesOn := len(bounds.From) == 0 && bounds.Since == ""
	held, last := map[oplog.OpID]string{}, map[int]int{}
	for _, w := range written {
		to, found := replay.Find(w.To)
		from, foundStart := replay.Find(w.From)
		if !found || !foundStart && w.From != 0 {
			if goesOn && slices.ContainsFunc(selected, func(s project.Schema) bool { return s.Name == w.Schema }) {
				return nil, nil, diag.Refuse(WindowInvalid, "%s was written for (%s, %s], and the oplog lacks one of those ops", w.File, w.From, w.To).
					WithHint("merge the branch that has it, or say where the folder ends with --from OPID")
			}
			continue
		}
		end, start := &replay.Entries[to], 0
		if foundStart {
			start = replay.Entries[from].Position + 1
		}
		for _, line := range replay.Logs[end.Log].Lines[min(start, end.Position) : end.Position+1] {
			if w.Holds(line.ID) {
				held[line.ID] = w.File
			}
		}
		last[end.Log] = max(last[end.Log], end.Position+1)
	}
	for _, s := range selected {
		if log := d.indexOf(s.Name); goesOn && last[log] > 0 {
			bounds.From = append(bounds.From, replay.Logs[log].Lines[last[log]-1].ID.String())
		}
	}
	h, window, err := d.Window(bounds)
	if err != nil {
		return nil, nil, err
	}
	for _, i := range window {
		if file := held[h.Entries[i].ID]; file != "" {
			return nil, nil, diag.Refuse(WindowWritten, "%s holds %s already", file, pointAfter(h, emit.Window{i})).
				WithHint("leave out --from and --since to go on from the last file; or, if no database has run it, delete it first")
		}
	}
	if goesOn {
		err = checkNoGap(replay, held, last, selected, d.indexOf)
	} else if bounds.Since != "" {
		err = d.checkJoins(h, window, last, options)
	}
	return h, window, err
}

// checkJoins refuses a window that starts after steps which follow the folder's last file.
func (d *Draft) checkJoins(h *history.History, window emit.Window, last map[int]int, options MigrateOptions) error {
	starts := map[int]int{}
	for _, i := range slices.Backward(window) {
		starts[h.Entries[i].Log] = h.Entries[i].Position
	}
	var between emit.Window
	for i := range h.Entries {
		if entry := &h.Entries[i]; last[entry.Log] > 0 && entry.Position >= last[entry.Log] && entry.Position < starts[entry.Log] {
			between = append(between, i)
		}
	}
	first := slices.IndexFunc(between, func(i int) bool { return !h.Line(i).IsSeal() })
	if first < 0 {
		return nil
	}
	// A window with no steps leaves no file.
	options.Phase, options.Release = "", ""
	if script, err := d.MigrateWindow(h, between, options); err == nil && len(script.Steps) == 0 {
		return nil
	}
	return diag.Refuse(WindowInvalid, "no file of the folder holds %s, which comes before this window", pointAfter(h, between[first:first+1])).
		WithHint("leave out --since to go on from the last file; or, if a file of your own makes that change, say where the folder ends with --from OPID")
}

// checkWrittenOps returns the digests of a window's ops, and refuses a folder that holds an op which the oplog has edited or removed since.
// Where the user has said where the folder ends, it only warns.
func (d *Draft) checkWrittenOps(h *history.History, window emit.Window, written []runner.Written, warns bool) (map[oplog.OpID]string, []diag.Advisory, error) {
	set, err := d.dataFiles()
	if err != nil {
		return nil, nil, err
	}
	records, err := set.Digests()
	if err != nil {
		return nil, nil, err
	}
	loads, err := digestLoads(h, set)
	if err != nil {
		return nil, nil, err
	}
	// The op's digest comes first, and then one for each of its files of reference rows, since those may be deleted later.
	parts := func(i int) []string {
		return append([]string{h.Line(i).ActDigest(records[h.Entries[i].ID])[:8]}, loads[h.Entries[i].ID]...)
	}
	isWritten := func(i int, digest string) bool {
		held := strings.Split(digest, "+")
		return !slices.ContainsFunc(parts(i), func(part string) bool { return !slices.Contains(held, part) })
	}
	selected, _ := d.Selected() // the window has checked it
	var advisories []diag.Advisory
	for _, w := range written {
		end, found := h.Find(w.To)
		isOwn := func(s project.Schema) bool {
			return found && d.indexOf(s.Name) == h.Entries[end].Log || !found && s.Name == w.Schema
		}
		if !slices.ContainsFunc(selected, isOwn) {
			continue
		}
		for _, op := range slices.Sorted(maps.Keys(w.Digests)) {
			what := "removed " + op.String()
			if at, inLog := h.Find(op); inLog && isWritten(at, w.Digests[op]) {
				continue
			} else if inLog {
				what = "changed " + pointAfter(h, emit.Window{at}).String()
			}
			const format, hint = "the oplog has %s since %s was written", "if no database has run that file, delete it and the later ones; otherwise put the op back as it was, and make the change a new op"
			if !warns {
				return nil, nil, diag.Refuse(WrittenOpChanged, format, what, w.File).WithHint("%s; or say where the folder ends with --from OPID", hint)
			}
			advisories = append(advisories, diag.Warn(WrittenOpChanged, format, what, w.File).WithHint(hint))
			break
		}
	}
	digests := map[oplog.OpID]string{}
	for _, i := range window {
		if !h.Line(i).IsSeal() { // it has no step, and a merge may remove it
			digests[h.Entries[i].ID] = strings.Join(parts(i), "+")
		}
	}
	return digests, advisories, nil
}

// openIn returns, for each schema, the window of the release that a folder expands and does not contract.
func openIn(written []runner.Written) (open []runner.Written) {
	for _, w := range written {
		isSame := func(other runner.Written) bool {
			return other.Release == w.Release && other.Schema == w.Schema && other.To == w.To
		}
		closes := func(other runner.Written) bool { return isSame(other) && other.Phase == string(Contract) }
		if w.Phase == string(Expand) && !slices.ContainsFunc(written, closes) && !slices.ContainsFunc(open, isSame) {
			open = append(open, w)
		}
	}
	return open
}

// checkNoGap refuses to go on past an op that a merge has put between those of the folder's files.
func checkNoGap(h *history.History, held map[oplog.OpID]string, last map[int]int, selected []project.Schema, indexOf func(string) int) error {
	for _, s := range selected {
		log, begun := indexOf(s.Name), false
		for _, line := range h.Logs[log].Lines[:last[log]] {
			begun = begun || held[line.ID] != ""
			if begun && held[line.ID] == "" && !line.IsSeal() {
				at, _ := h.Find(line.ID)
				return diag.Refuse(WindowInvalid, "no file of the folder holds %s, which comes before the ops of its last one", pointAfter(h, emit.Window{at})).
					WithHint("write it with --from %s and a --to; or delete the later files, if no database has run them", line.Prev)
			}
		}
	}
	return nil
}
