package core

import (
	"cmp"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
)

// Each command here fixes its default op when the decision is made. If the decision is applied again to a changed
// file, it then cannot reach an op that the user has not seen.

// Seal freezes the ops up to and including one; with an empty opid, the whole tail. With all schemas selected, it seals each one's
// tail.
func (d *Draft) Seal(opid string) (*Draft, error) {
	if d.all && opid == "" {
		return d.sealAll()
	}
	opid, err := d.defaultOp(opid, func(log *oplog.Log) (int, error) {
		if log.Sealed() == log.Len() {
			return 0, diag.Refuse(oplog.CodeNothingToSeal, "the oplog has no unsealed op").WithHint("`retrofit status` shows what is sealed")
		}
		return log.Len() - 1, log.Check()
	})
	if err != nil {
		return nil, err
	}
	id := oplog.NewOpID()
	return d.Decide(Decision{Command: []string{"op", "seal", opid}, Apply: func(e *Edit) error {
		// Once they are sealed, validate no longer fails for them. This comes first, so that the dry runs share its replay.
		e.warnOfBrokenRoutines()
		logs, err := e.tailLogs()
		if err != nil {
			return err
		}
		at, err := logs.Log().Find(opid)
		if err != nil {
			return err
		}
		change, err := logs.Seal(at, id, e.recordsDigest)
		if err := cmp.Or(err, e.verifySealedRecords()); err != nil {
			return err
		}
		if _, err := change.Validate(logs, false); err != nil {
			return err
		}
		return e.take(change)
	}})
}

// recordsDigest is the records= of a Seal after a chain. An oplog that is opened by itself has no data files to cover.
func (d *Draft) recordsDigest(chain []oplog.Line) (string, error) {
	if d.Direct() {
		return "", nil
	}
	set, err := d.dataFiles()
	if err != nil {
		return "", err
	}
	return set.Digest(chain)
}

// verifySealedRecords checks the Seals of the selected logs against their data files.
func (d *Draft) verifySealedRecords() error {
	selected, err := d.Selected()
	if err != nil || d.Direct() {
		return err
	}
	for _, s := range selected {
		log, err := d.Log(s.Name)
		if err != nil || !data.SealsRecords(log) {
			continue // whoever needs the log reports it
		}
		set, err := data.Load(d.files, d.config, []project.Schema{s})
		if err == nil {
			err = set.VerifySeals(log)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) sealAll() (*Draft, error) {
	sealed := d
	for _, file := range d.logs {
		next, err := sealed.Select(file.name).Seal("")
		if err == nil {
			sealed = next
		} else if !diag.Is(err, oplog.CodeNothingToSeal) {
			return nil, err
		}
	}
	if sealed == d {
		return nil, diag.Refuse(oplog.CodeNothingToSeal, "no schema has an unsealed op").WithHint("`retrofit status` shows what is sealed")
	}
	return sealed.selecting(d.selection), nil
}

// Unseal removes a Seal and those after it; with an empty opid, the last Seal. Its ops stay.
func (d *Draft) Unseal(opid string) (*Draft, error) {
	opid, err := d.defaultOp(opid, func(log *oplog.Log) (int, error) {
		return lastSeal(log, "there is no Seal to remove", "`retrofit op seal` makes one")
	})
	if err != nil {
		return nil, err
	}
	return d.editAt([]string{"op", "unseal", opid}, tail.Logs.Unseal)
}

// Truncate removes every op after one; with an empty opid, after the last Seal.
func (d *Draft) Truncate(opid string, dropSeals bool) (*Draft, error) {
	opid, err := d.defaultOp(opid, func(log *oplog.Log) (int, error) {
		return lastSeal(log, "there is no Seal to cut back to", "name the last op to keep: `retrofit op truncate OPID`")
	})
	if err != nil {
		return nil, err
	}
	command := []string{"op", "truncate", opid}
	if dropSeals {
		command = append(command, "--drop-seals")
	}
	return d.editAt(command, func(logs tail.Logs, at int) (tail.Change, error) { return logs.Truncate(at, dropSeals) })
}

func lastSeal(log *oplog.Log, otherwise, hint string) (int, error) {
	seals := log.Seals()
	if len(seals) == 0 {
		return 0, diag.Refuse(oplog.CodeSealUnknown, "%s", otherwise).WithHint("%s", hint)
	}
	if last := seals[len(seals)-1]; last < log.Trunk() {
		return last, nil
	}
	return 0, diag.From(log.Check()).WithHint("name the Seal that you mean, or reconcile first")
}

func (d *Draft) defaultOp(opid string, choose func(*oplog.Log) (int, error)) (string, error) {
	logs, err := d.tailLogs()
	if opid != "" || err != nil {
		return opid, err
	}
	at, err := choose(logs.Log())
	if err != nil {
		return "", err
	}
	return logs.Log().Lines()[at].ID.String(), nil
}

// editAt wraps an edit in a Decision. The op to edit is the one that follows the command's first two words.
func (d *Draft) editAt(command []string, edit func(logs tail.Logs, at int) (tail.Change, error)) (*Draft, error) {
	return d.editTail(command, false, func(logs tail.Logs) (tail.Change, error) {
		at, err := logs.Log().Find(command[2])
		if err != nil {
			return tail.Change{}, err
		}
		return edit(logs, at)
	})
}
