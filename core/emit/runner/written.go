package runner

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
)

// Written is the window (From, To] of one schema's log, as a file that retrofit wrote names it.
type Written struct {
	File, Schema string
	From, To     oplog.OpID
	// Phase and Release are set for a file of a rolling deploy.
	Phase, Release string
	// listed are the file's ops, where it lists them.
	listed map[oplog.OpID]bool
	// Digests say what its ops were when it was written.
	Digests map[oplog.OpID]string
}

// Holds reports whether the file was written for an op that lies in its window now. A merge may have put others there.
func (w Written) Holds(op oplog.OpID) bool { return w.listed == nil || w.listed[op] }

// opsLine begins the comment that lists a migration's ops.
const opsLine = "-- ops: "

var (
	titleLine = text.Pattern(`(?m)^-- retrofit migrate(?: --phase (\w+) --release (\w+))?: (.*)$`)
	spanText  = text.Pattern(`(?:^|, )(.+?) \(([0-9a-f]{12}), ([0-9a-f]{12})\]`)
	opsText   = text.Pattern(`(?m)^` + opsLine + `([0-9a-f:+ ]+)`)
)

// WindowsIn returns the windows that retrofit has written into a folder.
func (r Runner) WindowsIn(dir string) (windows []Written, _ error) {
	listed := map[string]map[oplog.OpID]bool{}
	err := r.walk(dir, func(path string) error {
		if !strings.HasSuffix(path, ".sql") {
			return nil
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		title := titleLine().FindSubmatch(content)
		if title == nil {
			return err
		}
		// Only the first part of a migration lists its ops.
		spans := strings.TrimSpace(string(title[3]))
		digests := map[oplog.OpID]string{}
		for _, line := range opsText().FindAllSubmatch(content, -1) {
			if listed[spans] == nil {
				listed[spans] = map[oplog.OpID]bool{}
			}
			for field := range strings.FieldsSeq(string(line[1])) {
				id, digest, hasDigest := strings.Cut(field, ":")
				op, _ := oplog.ParseOpID(id)
				listed[spans][op] = true
				if hasDigest {
					digests[op] = digest
				}
			}
		}
		for _, span := range spanText().FindAllStringSubmatch(spans, -1) {
			from, _ := oplog.ParseOpID(span[2]) // the pattern has checked them
			to, _ := oplog.ParseOpID(span[3])
			windows = append(windows, Written{path, span[1], from, to, string(title[1]), string(title[2]), listed[spans], digests})
		}
		return nil
	})
	return windows, err
}

// walk visits the files that the runner reads in a folder, which need not exist.
func (r Runner) walk(dir string, visit func(path string) error) error {
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			return visit(path)
		case path != "." && (!r.nests || entry.Name()[0] == '.'):
			return fs.SkipDir
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return diag.Refuse(Unwritable, "cannot list %s: %v", dir, err).WithHint("give --out a folder that you may write to")
	}
	return nil
}

// listOps returns the comment that lists some ops, each with its digest if it has one.
func listOps(ops []oplog.OpID, digests map[oplog.OpID]string) string {
	var out strings.Builder
	for i, op := range ops {
		if i%5 == 0 {
			out.WriteString("\n" + strings.TrimSpace(opsLine))
		}
		out.WriteString(" " + op.String() + when(digests[op] != "", ":"+digests[op]))
	}
	return out.String() + "\n"
}
