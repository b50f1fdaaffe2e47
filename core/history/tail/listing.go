package tail

import (
	"fmt"
	"strings"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
)

// Listing writes the whole log for a person who reads a diff. Each op has the names that its elements had just
// before it, so its lines do not change as the log grows, and a text of several lines stands on as many.
func (l Logs) Listing() string {
	log := l.Log()
	dryRun := l.Replay(log.Lines())
	cursor, root := dryRun.CursorAt(0), dryRun.Root(dryRun.Log)
	var out strings.Builder
	fmt.Fprintf(&out, "# oplog for PostgreSQL %d, by name; git's --no-textconv shows the file itself\n", log.Engine())
	for _, markers := range log.Markers() {
		fmt.Fprintf(&out, "# conflict markers at line %d\n", markers.Number)
	}
	var above oplog.OpID
	for i := range dryRun.Entries {
		entry, line := &dryRun.Entries[i], dryRun.Line(i)
		if entry.Log != dryRun.Log {
			continue
		}
		head, blocks := line.ID.String()+" "+line.Kind, ""
		if op := entry.Op(); op == nil || line.IsSeal() {
			head += " " + line.Payload
		} else {
			if created, creates := op.(*ops.CreateSchema); creates {
				root = created.ID
			}
			head, blocks = listArgs(head, ops.Scope{Catalog: cursor.Seek(i), Schema: root}.Args(op))
			for _, need := range entry.Needs {
				head += " needs=" + need.String()
			}
			if entry.EffectOf != 0 {
				head += " effect_of=" + entry.EffectOf.String()
			}
		}
		if line.Prev != above {
			head += " prev=" + line.Prev.String()
		}
		out.WriteString(text.EscapeLine(head) + "\n" + blocks)
		above = line.ID
	}
	return out.String()
}

func listArgs(head string, args []ops.Arg) (line, blocks string) {
	for _, arg := range args {
		if !strings.Contains(arg.Text, "\n") {
			head += " " + arg.Slot + "=" + text.Command(arg.Text)
			continue
		}
		blocks += "    " + arg.Slot + "=\n"
		for part := range strings.SplitSeq(arg.Text, "\n") {
			blocks += strings.TrimRight("    | "+text.Escape(strings.TrimSuffix(part, "\r")), " ") + "\n"
		}
	}
	return head, blocks
}
