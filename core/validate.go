package core

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/code"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/reconcile"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/project"
)

// OpidDangling is the code of the warning that a needs= or effect_of= names an op that no log has.
const OpidDangling diag.Code = "opid-dangling"

// Validation is all that is wrong with one schema.
type Validation struct {
	Status
	// Problems fail the run, and come in the order to fix them.
	Problems   []*diag.Refusal `json:"-"`
	Advisories []diag.Advisory `json:"-"`
}

// Validate checks format, chain, seals, forks, replay, data references and the names in routines.
// With allowForks a fork is a warning, and each of its blocks is checked on its own.
func (d *Draft) Validate(allowForks bool) ([]Validation, error) {
	schemas, err := d.SelectForReport().Selected()
	if err != nil {
		return nil, err
	}
	var all []Validation
	broken := sync.OnceValue(func() []code.BrokenRoutine { return code.BrokenRoutines(d.History(), true) })
	for _, schema := range schemas {
		one := d.Select(schema.Name)
		var revived []diag.Advisory
		var askingGit sync.WaitGroup
		if log, err := one.Log(schema.Name); err == nil {
			askingGit.Go(func() { revived = reconcile.Revived(log, d.repository(log)) })
		}
		v := one.examine(schema, allowForks)
		askingGit.Wait()
		v.Advisories = append(v.Advisories, revived...)
		if len(v.Problems) == 0 && v.Forks == 0 {
			one.validateReferences(&v)
			one.validateRoutines(&v, broken())
		}
		all = append(all, v)
	}
	if crossing := d.Crossing(); crossing != nil && len(all) > 0 {
		open := d.checkRowOrder(d.History(), func(int) bool { return true })
		if open != nil && !allowForks {
			all[0].Problems = append(all[0].Problems, diag.From(open))
		} else {
			all[0].Advisories = append(all[0].Advisories, crossing.Warning())
		}
	}
	return all, nil
}

// examine checks one schema's log, with that schema selected.
func (d *Draft) examine(schema project.Schema, allowForks bool) Validation {
	v := Validation{Status: Status{Schema: schema.Name, Path: schema.Path}}
	log, err := d.Log(schema.Name)
	if err != nil {
		v.Problems = append(v.Problems, diag.From(err))
		return v
	}
	go log.Verify() //nolint:errcheck // hashed beside the replay; the log keeps the answer for below
	h, at := d.History(), d.indexOf(schema.Name)
	v.describe(log, h)
	for _, chainError := range log.ChainErrors() {
		if allowForks && chainError.Code == oplog.CodeForked {
			v.Advisories = append(v.Advisories, tail.Warning(chainError))
		} else {
			v.Problems = append(v.Problems, chainError)
		}
	}
	if err := cmp.Or(log.Verify(), reconcile.VerifyBlocks(log), d.verifySealedRecords()); err != nil {
		v.Problems = append(v.Problems, diag.From(err))
	}
	v.addFaults(tail.DryRun{History: h, Log: at}, 0)
	if logs, err := d.tailLogs(); err == nil && allowForks {
		v.examineBlocks(logs)
	}
	return v
}

// examineBlocks checks the chain to the end of each block that does not fork again.
func (v *Validation) examineBlocks(logs tail.Logs) {
	log := logs.Log()
	for end := log.Trunk() + 1; end <= log.Len() && len(log.Forks()) > 0; end++ {
		if end < log.Len() && log.Lines()[end].Prev == log.Lines()[end-1].ID {
			continue
		}
		v.addFaults(logs.Replay(append(log.Ancestors(end-1), log.Lines()[end-1])), log.Trunk())
	}
	// Blocks that fork again share the ops before that.
	seen := map[diag.Refusal]bool{}
	v.Problems = slices.DeleteFunc(v.Problems, func(p *diag.Refusal) bool {
		repeated := seen[*p]
		seen[*p] = true
		return repeated
	})
}

// maxExplained bounds the faults that are listed; the rest are counted.
const maxExplained = 50

func (v *Validation) addFaults(dryRun tail.DryRun, from int) {
	colliders := dryRun.Colliders()
	for _, i := range dryRun.Faults() {
		entry := &dryRun.Entries[i]
		if entry.Log != dryRun.Log || entry.Position < from {
			continue
		}
		v.Faults++
		switch {
		case v.Faults > maxExplained:
		case !entry.Readable():
			v.Problems = append(v.Problems, dryRun.Refusal(i))
		default:
			v.Problems = append(v.Problems, dryRun.Explain(i, colliders).WithHint("%s", tail.RepairHint(entry.ID)))
		}
	}
}

func (d *Draft) validateReferences(v *Validation) {
	h, at := d.History(), d.indexOf(v.Schema)
	for i := range h.Entries {
		if entry := &h.Entries[i]; entry.Log == at && (len(entry.Needs) > 0 || entry.EffectOf != 0) {
			v.checkOpids(d, h, i)
		}
	}
	v.Problems = d.staleRecords()
	if err := d.checkMissingNeeds(func(log int) bool { return log == at }); err != nil {
		v.Problems = append(v.Problems, diag.From(err))
	}
}

func (v *Validation) checkOpids(d *Draft, h *history.History, i int) {
	entry := &h.Entries[i]
	var missing []string
	for _, id := range append(slices.Clip(entry.Needs), entry.EffectOf) {
		inLog := func(file *logFile) bool {
			log, err := file.parse()
			if err != nil {
				return true // that log's own problem is reported
			}
			_, found := log.Index(id)
			return found
		}
		if id != 0 && !slices.ContainsFunc(d.logs, inLog) {
			missing = append(missing, id.String())
		}
	}
	if len(missing) > 0 {
		warning := diag.Warn(OpidDangling, "%s refers to op %s, which no log of the project has", h.Title(i), strings.Join(missing, " and ")).
			WithHint("put that op back from git, or remove this one and add it again")
		warning.Place = h.Place(i)
		v.Advisories = append(v.Advisories, warning)
	}
}
