package reconcile

import (
	"iter"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project/git"
)

// Repository is what git knows of a log's file. A git.File outside any repository knows nothing.
type Repository interface {
	Origins(texts []string) []git.Origin
	LastMerge() (merge git.Merge, fresh bool)
	Earlier() iter.Seq[string]
	Landing(text string) int
}

// versions is a log as the last merge found it: the common ancestor's, and then each side's.
// They are nil where git does not know.
func versions(merge git.Merge) (logs []*oplog.Log) {
	for _, text := range []string{merge.Base, merge.Sides[0], merge.Sides[1]} {
		log, err := parseVersion(text)
		if err != nil {
			return nil
		}
		logs = append(logs, log)
	}
	return logs
}

func parseVersion(text string) (*oplog.Log, error) {
	return oplog.Parse("", strings.TrimPrefix(text, "\ufeff"))
}

// Revived warns of the ops that one branch removed and the last merge brought back.
// A union merge does that when the other branch changed a line next to them, and the file alone does not show it.
func Revived(log *oplog.Log, repo Repository) []diag.Advisory {
	merge, fresh := repo.LastMerge()
	if !fresh {
		return nil
	}
	logs := versions(merge)
	if logs == nil {
		return nil
	}
	var warnings []diag.Advisory
	for _, line := range logs[0].Lines() {
		_, ours := logs[1].Index(line.ID)
		_, theirs := logs[2].Index(line.ID)
		if ours && theirs {
			continue
		}
		if at, here := log.Index(line.ID); here {
			warning := diag.Warn(CodeRevived, "one branch removed %s %s, and the merge brought it back", line.Kind, line.ID).
				WithHint("if it should stay out, `retrofit op remove %s`", line.ID)
			warning.Place = log.Place(log.Lines()[at])
			if line.IsSeal() {
				warning = warning.WithHint("if it should stay out, `retrofit op unseal %s`", line.ID)
			}
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
