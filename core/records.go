package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/schema"
)

// dataFiles finds the data files of the selected schemas.
func (d *Draft) dataFiles() (*data.Set, error) {
	selected, err := d.Selected()
	if err != nil {
		return nil, err
	}
	return data.Load(d.files, d.config, selected)
}

func (d *Draft) snapshotData(h *history.History, at int, options data.EmitOptions) (*data.Plan, error) {
	set, err := d.dataFiles()
	if err != nil {
		return nil, err
	}
	return set.ForSnapshot(h, at, options)
}

func (d *Draft) windowData(h *history.History, window emit.Window, options MigrateOptions) (*data.Plan, error) {
	set, err := d.dataFiles()
	if err == nil {
		err = d.verifySealedRecords()
	}
	switch {
	case err != nil:
		return nil, err
	case options.Down:
		return set.ForDown(h, window, options.Data)
	}
	return set.ForWindow(h, window, options.Data)
}

// Records lists the data records of the selected schemas in source order, each with its Anchor and its
// Verdict: verbatim, repaired, excluded or stale.
func (d *Draft) Records() ([]*data.Outcome, error) {
	return d.records(func(*data.File) bool { return true })
}

func (d *Draft) records(takes func(*data.File) bool) ([]*data.Outcome, error) {
	set, err := d.dataFiles()
	if err != nil || !slices.ContainsFunc(set.Files, takes) {
		return nil, err
	}
	h, err := d.Linear()
	if err != nil {
		return nil, err
	}
	return set.Check(h, takes)
}

// Labels lists the labels of the selected schemas' seeds.
func (d *Draft) Labels() []string {
	set, err := d.dataFiles()
	if err != nil {
		return nil
	}
	return set.Labels()
}

// staleRecords is what validate finds wrong with the data files.
func (d *Draft) staleRecords() (problems []*diag.Refusal) {
	records, err := d.Records()
	if err != nil {
		return []*diag.Refusal{diag.From(err)}
	}
	for _, record := range records {
		if record.Verdict == data.Refused {
			problems = append(problems, record.Refusal())
		}
	}
	return problems
}

// RecordWarnings names the data records that the decisions make stale, or leave with no table.
// What cannot be checked is left to validate.
func (d *Draft) RecordWarnings() (warnings []diag.Advisory) {
	if slices.Equal(d.logs, d.stored.logs) {
		return nil
	}
	before, after := &Draft{projectState: d.stored, stored: d.stored, selection: selection{all: true}}, d.SelectAll()
	if set, err := before.dataFiles(); err != nil || len(set.Files) == 0 {
		return nil
	}
	// Ops that are only appended share the elements that they leave alone, so most files need no reading.
	was, is := before.History(), after.History()
	touches := func(id schema.ID) bool { return !sameTable(was.Catalog, is.Catalog, id) }
	rewritten := !is.Extends(was)
	concerned := func(f *data.File) bool { return before.files.Exists(f.Path) && (rewritten || f.Mentions(touches)) }
	records, _ := after.records(concerned)
	records = slices.DeleteFunc(records, func(o *data.Outcome) bool { return o.Verdict != data.Refused && o.Cause != data.TableDropped })
	if len(records) == 0 {
		return nil
	}
	known := map[string]bool{}
	earlier, _ := before.records(concerned)
	for _, o := range earlier {
		known[o.String()+o.Cause] = true
	}
	for _, o := range records {
		warning := diag.Warn(data.Stale, "this makes %s stale: %s", o.Title(), strings.Join(o.Reasons, "; ")).WithHint("%s", o.Remedy())
		if o.Cause == data.TableDropped {
			warning = diag.Warn(data.Excluded, "%s has no table now, so scripts leave it out", o.Title())
		}
		warning.Place = o.Place()
		if !known[o.String()+o.Cause] {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// sameTable reports whether two catalogs hold the very same table, with its parts, its partitions and all that its columns' types are made of.
func sameTable(a, b *schema.Catalog, id schema.ID) bool {
	e := a.Get(id)
	if e != b.Get(id) || !slices.Equal(a.Children(id, schema.AnyKind), b.Children(id, schema.AnyKind)) {
		return false
	}
	typed := a.Columns(id)
	switch {
	case e == nil:
	case e.Kind == schema.KindDomain:
		typed = append(typed, e)
	case e.IsPartitioned() && slices.ContainsFunc(a.Partitions(id), func(p *schema.Element) bool { return !sameTable(a, b, p.ID) }):
		return false
	}
	return !slices.ContainsFunc(typed, func(column *schema.Element) bool {
		return column.Column().Type.Element != 0 && !sameTable(a, b, column.Column().Type.Element)
	})
}
