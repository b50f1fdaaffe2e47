package views

import (
	"context"
	"slices"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

func (o *oplogPane) findRecords() {
	d := o.state.Draft
	Background(o.host, Job{Key: "records"}, func(context.Context) ([]*data.Outcome, error) { return d.Records() }, func(records []*data.Outcome, err error) {
		o.records, o.recordsErr = map[oplog.OpID][]*data.Outcome{}, err
		for _, record := range records {
			o.records[record.Anchor] = append(o.records[record.Anchor], record)
		}
	})
}

func (o *oplogPane) recordMark(id oplog.OpID) paint.Line {
	switch records := o.records[id]; {
	case len(records) == 0:
		return nil
	case slices.ContainsFunc(records, func(r *data.Outcome) bool { return r.Verdict == data.Refused }):
		return paint.Red.Of("✗ stale")
	default:
		return paint.Faint.Of(text.Count(len(records), "record"))
	}
}

// addRecords lists the data records that are filed under the selected op, as they are at the head.
func (o *oplogPane) addRecords(page *widget.Page) {
	if o.recordsErr != nil && o.state.Outline.ChainError == nil {
		page.Heading("The data files cannot be read")
		addRefusal(page, o.recordsErr)
	}
	records := o.records[o.state.Draft.History().Entries[o.entry()].ID]
	if len(records) > 0 {
		page.Heading("Data records that run here")
	}
	page.EachPage(len(records), func(i int, piece *widget.Page) {
		record := records[i]
		style := map[string]paint.Style{data.Verbatim: paint.Green, data.Refused: paint.Red}[record.Verdict]
		piece.Add(paint.Bold.Of(record.Title()+"  "), style.Of(record.Verdict), paint.Faint.F("  %s", record.Place()))
		for _, remark := range slices.Concat(record.Repairs, record.Reasons) {
			piece.Item(paint.Faint.Of("  · "), style.Of(remark))
		}
	})
}
