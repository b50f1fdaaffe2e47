package build

import (
	"cmp"
	"strings"

	"example.com/retrofit/core/model"
)

// builtUnderKnownHeader reports whether the build keeps rows whose strategy, key and cursor were recorded.
func (s *Step) builtUnderKnownHeader() bool {
	return s.keepsRows() && s.lineage.Prior != nil && s.lineage.Prior.Strategy != ""
}

// startsReplacingWindow reports whether the model deletes by its cursor alone, and did not at its last build.
// Its window may then hold rows that the source has lost, which it has kept until now.
func (s *Step) startsReplacingWindow(f *tableFit) bool {
	m, prior := s.model, s.lineage.Prior
	if !s.builtUnderKnownHeader() || m.Strategy != model.DeleteInsert || len(m.UniqueKey) > 0 {
		return false
	}
	return prior.Strategy != m.Strategy || len(prior.Key) > 0 || cmp.Or(f.renamed[prior.Cursor], prior.Cursor) != m.Cursor
}

// describeHeaderChanges tells the plan's reader how stored rows were matched, where they are now matched in another way.
func (s *Step) describeHeaderChanges() (changes []string) {
	if !s.builtUnderKnownHeader() {
		return nil
	}
	m, prior := s.model, s.lineage.Prior
	was := func(entry, value string) {
		if value == "" {
			changes = append(changes, "it had no "+entry)
		} else {
			changes = append(changes, entry+" was "+value)
		}
	}
	sameKey, sameStrategy := s.keyAsBefore()
	if !sameStrategy {
		was("incremental_strategy", string(prior.Strategy))
	}
	if !sameKey {
		was("unique_key", strings.Join(prior.Key, ", "))
	}
	if cmp.Or(s.fit.renamed[prior.Cursor], prior.Cursor) != m.Cursor {
		was("cursor", prior.Cursor)
	}
	return changes
}
