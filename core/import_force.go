package core

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/oplog"
)

// The codes of import --force.
const (
	LogReplaced diag.Code = "oplog-replaced"
	LogsTied    diag.Code = "oplogs-tied"
)

// emptyLogs empties the selected logs, and removes the data files that are anchored in them.
func (e *Edit) emptyLogs(attested []string) error {
	selected, unregistered := e.Selected()
	if unregistered != nil {
		return nil //nolint:nilerr // there is nothing to replace
	}
	var logs []*oplog.Log
	var seals []oplog.OpID
	for _, schema := range selected {
		log, err := e.Log(schema.Name)
		if err != nil {
			return err
		}
		for _, line := range log.Lines() {
			if line.IsSeal() {
				seals = append(seals, line.ID)
			}
		}
		logs = append(logs, log)
	}
	consent, err := reconcile.ParseConsent(attested, logs...)
	if err != nil {
		return err
	}
	if refusal := consent.Check(seals); refusal != nil {
		return refusal
	}
	for i, tied := range e.History().Linked(e.indexOf(selected[0].Name)) {
		if other := e.logs[i].name; tied && !e.all && other != selected[0].Name {
			return diag.Refuse(LogsTied, "the oplog of %s is tied to that of %s, which would be left with nothing to refer to", selected[0].Name, other).
				WithHint("replace them together, with --all-schemas")
		}
	}
	records, err := e.dataFiles()
	if err != nil {
		return err
	}
	for i, schema := range selected {
		e.SetLog(schema.Name, oplog.New(logs[i].Engine()))
		e.Advise(diag.Note(LogReplaced, "the %s of %s are replaced", text.Count(logs[i].Len(), "op"), schema.Path))
	}
	for _, file := range records.Files {
		e.RemoveFile(file.Path)
		e.Advise(diag.Warn(LogReplaced, "%s is removed, with the ops that anchored its records", file.Path).WithHint("git still has it, if it was committed"))
	}
	return nil
}
