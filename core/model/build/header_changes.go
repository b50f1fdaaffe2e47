package build

import (
	"cmp"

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
