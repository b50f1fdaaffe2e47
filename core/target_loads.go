package core

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit/ledger"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
)

// digestLoads hashes the statements of the reference and unclassified files at each anchor. An anchor with none has an empty list, not nil.
func digestLoads(h *history.History, set *data.Set) (map[oplog.OpID][]string, error) {
	loads := map[oplog.OpID][]string{}
	for i := range h.Entries {
		if history.Is[*ops.MarkData](&h.Entries[i]) {
			loads[h.Entries[i].ID] = []string{}
		}
	}
	for _, f := range set.Files {
		if f.Label != "" || f.Purpose != data.Ref && f.Purpose != data.Unclassified {
			continue
		}
		records, err := f.Records()
		if err != nil {
			return nil, err
		}
		byAnchor := map[oplog.OpID][]*data.Record{}
		for _, r := range records {
			byAnchor[r.Anchor] = append(byAnchor[r.Anchor], r)
		}
		for anchor, own := range byAnchor {
			slices.SortStableFunc(own, func(a, b *data.Record) int { return cmp.Compare(a.Seq, b.Seq) })
			hash := sha256.New()
			for _, r := range own {
				for stmt := range syntax.Statements(r.Body) {
					fmt.Fprintf(hash, "%d:%s%d:%s", len(stmt.Text), stmt.Text, len(stmt.Rows), stmt.Rows)
				}
			}
			loads[anchor] = append(loads[anchor], fmt.Sprintf("%x", hash.Sum(nil)[:8]))
		}
	}
	return loads, nil
}

// lacksLoads reports whether an anchor has rows that it did not have when it ran. A file that was deleted since is no change.
func (p *placement) lacksLoads(row *ledger.Row) bool {
	return row.Detail.Loads != nil && slices.ContainsFunc(p.loads[row.Op], func(digest string) bool { return !slices.Contains(row.Detail.Loads, digest) })
}
