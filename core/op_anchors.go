package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// The codes for what an edit of the tail does to data files.
const (
	AnchorsData diag.Code = "op-anchors-data"
	DataRebound diag.Code = "data-rebound"
)

var (
	dataDirective = text.Pattern(`(?m)^-- retrofit-(?:data|table|name|record):.*`)
	anchorSlot    = text.Pattern(`\banchor *= *([0-9a-f]{12})\b`)
	hexID         = text.Pattern(`\b[0-9a-f]{12}\b`)
)

// keepAnchors refuses to remove an op that data records are anchored at, and points records at rebound elements.
func (e *Edit) keepAnchors(change tail.Change) error {
	isAnchor := func(line oplog.Line) bool { return line.Kind == new(ops.MarkData).About().Kind }
	if len(change.Rebound) == 0 && !slices.ContainsFunc(change.Removed, isAnchor) {
		return nil
	}
	removed := map[string]oplog.Line{}
	for _, line := range change.Removed {
		removed[line.ID.String()] = line
	}
	paths, err := e.dataPaths()
	if err != nil {
		return err
	}
	var anchored []string
	var anchor oplog.Line
	for _, path := range paths {
		content, err := e.files.Read(path)
		if err != nil {
			return err
		}
		rebound := dataDirective().ReplaceAllStringFunc(content, func(directive string) string {
			if slot := anchorSlot().FindStringSubmatch(directive); slot != nil && removed[slot[1]].ID != 0 {
				anchored, anchor = append(anchored, path), removed[slot[1]]
			}
			return hexID().ReplaceAllStringFunc(directive, func(digits string) string {
				if id, _ := schema.ParseID(digits); change.Rebound[id] != 0 {
					return change.Rebound[id].String()
				}
				return digits
			})
		})
		if rebound != content {
			e.SetFile(path, rebound)
			e.Advise(diag.Note(DataRebound, "%s now names the elements of the op that stays", path))
		}
	}
	if len(anchored) > 0 {
		return diag.Refuse(AnchorsData, "op %s anchors data records, which no script could place without it", anchor.ID).At(change.Log().Place(anchor)).
			WithHint("if the rows should go too, first delete their records from %s", strings.Join(slices.Compact(anchored), ", "))
	}
	return nil
}

func (d *Draft) dataPaths() ([]string, error) {
	var paths []string
	for _, schema := range d.config.Schemas {
		listed, err := d.files.List(schema.DataRoot)
		if err != nil {
			return nil, err
		}
		paths = append(paths, listed...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !strings.HasSuffix(strings.ToLower(path), ".data.sql") }), nil
}
