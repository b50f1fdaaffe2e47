package data

import (
	"slices"
	"strings"
	"time"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
	"example.com/retrofit/core/project/store"
)

// Files returns the data files, and a note of what went where. h has the markers, and existing the files from before.
func (c *Capture) Files(h *history.History, config *project.Config, existing *Set) ([]store.Edit, []diag.Advisory, error) {
	chains, ends := map[chain]bool{}, map[chain]oplog.OpID{}
	for _, file := range c.files {
		chains[chain{file.TableID, file.Band}] = file.Purpose.isState() && file.TableID != 0
	}
	earlier, err := existing.locate(h, func(f *File) bool { return chains[chain{f.TableID, f.Band}] || !f.Purpose.isState() })
	if err != nil {
		return nil, nil, err
	}
	c.noteSeen(existing.timeline(h), earlier)
	seen := map[*File]bool{}
	for _, r := range earlier {
		if !seen[r.File] && r.isChained() {
			seen[r.File], ends[r.chain()] = true, r.Anchor
		}
	}
	var edits []store.Edit
	now := time.Now()
	for _, file := range c.files {
		home, key := config.Schemas[file.log], chain{file.TableID, file.Band}
		file.Log, file.Follows = home.Name, ends[key]
		if chains[key] {
			ends[key] = file.records[0].anchor
		}
		edits = append(edits, store.Edit{Path: file.name(home.DataRoot, now), Text: file.text()})
	}
	return edits, c.report(config), nil
}

func (c *Capture) report(config *project.Config) (notes []diag.Advisory) {
	const named = 6
	var bands []Band
	statements, tables, folders := map[Band]int{}, map[Band][]string{}, map[Band]string{}
	for _, file := range c.files {
		if statements[file.Band] == 0 {
			bands, folders[file.Band] = append(bands, file.Band), config.Schemas[file.log].DataRoot
		}
		for _, r := range file.records {
			statements[file.Band] += len(r.statements)
		}
		if file.Table != "" && len(tables[file.Band]) <= named && !slices.Contains(tables[file.Band], file.Table) {
			tables[file.Band] = append(tables[file.Band], file.Table)
		}
	}
	for _, band := range bands {
		list := tables[band]
		if len(list) > named {
			list[named] = "…"
		}
		notes = append(notes, diag.Note(SetAside, "%s set aside in %s/ as %s%s", text.Count(statements[band], "statement"), folders[band], band,
			strings.TrimSuffix(", for "+strings.Join(list, ", "), ", for ")))
	}
	return notes
}
