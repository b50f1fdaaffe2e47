package emit

import (
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Hazard is one thing that a step does to a database in use.
type Hazard struct {
	Kind     HazardKind `json:"kind"`
	Severity Severity   `json:"severity"`
	Message  string     `json:"message"`
}

// HazardKind is a stable word for what a hazard is.
type HazardKind string

// The kinds of hazard.
const (
	Locks    HazardKind = "lock"
	Scans    HazardKind = "scan"
	Rewrites HazardKind = "rewrite"
	Loses    HazardKind = "loses"
	Imposes  HazardKind = "imposes"
	Breaks   HazardKind = "breaks"
	Weakens  HazardKind = "weakens"
	Updates  HazardKind = "updates"
	Unknown  HazardKind = "unknown"
	Disk     HazardKind = "disk"
	Offline  HazardKind = "no-online-form"
)

// Severity ranks hazards.
type Severity string

// The severities, mildest first.
const (
	Note    Severity = "note"
	Caution Severity = "caution"
	Loss    Severity = "loss"
)

// Mark is the severity's sign: nothing, ! or !!.
func (s Severity) Mark() string { return map[Severity]string{Caution: "!", Loss: "!!"}[s] }

func (h Hazard) String() string {
	line := string(h.Kind) + ": " + h.Message
	if h.Severity == Note {
		return line
	}
	return h.Severity.Mark() + " " + line
}

// hazards lists what a step costs. name returns a relation's name at the time of the step.
func hazards(step ops.Step, ages map[schema.ID]age, name func(schema.ID) string) []Hazard {
	var found []Hazard
	add := func(applies bool, kind HazardKind, severity Severity, message string) {
		if applies {
			found = append(found, Hazard{kind, severity, message})
		}
	}
	of := ages[step.Table]
	if step.Table == 0 {
		of = ages[step.On]
	}
	if of == inUse && step.Table != 0 {
		severity := Note
		if blocksWritesLong(step) {
			severity = Caution
		}
		table := name(step.Table)
		add(step.Lock >= ops.Share, Locks, severity, lockMessage(step.Lock, table))
		add(step.Rewrites, Rewrites, severity, "writes every row of "+table+" again")
		add(step.Scans && !step.Rewrites, Scans, severity, "reads every row of "+table)
	}
	for _, held := range step.Also {
		if ages[held.Table] != inUse {
			continue
		}
		severity := Note
		if held.Scans && held.Lock >= ops.Share {
			severity = Caution
		}
		add(held.Lock >= ops.Share, Locks, severity, lockMessage(held.Lock, name(held.Table)))
		add(held.Scans, Scans, severity, "reads every row of "+name(held.Table))
	}
	for _, id := range step.Copies {
		add(true, Disk, Note, "needs room for a second copy of "+name(id)+" and its indexes")
	}
	add(step.Imposes != "" && of != brandNew, Imposes, Caution, step.Imposes)
	add(step.Breaks != "" && of == inUse && ages[step.On] == inUse, Breaks, Caution, step.Breaks)
	add(step.Loses != "" && of != brandNew, Loses, Loss, step.Loses)
	return found
}

// blocksWritesLong reports whether a step blocks writes for a time that grows with its table.
func blocksWritesLong(step ops.Step) bool {
	return step.Lock >= ops.Share && (step.Scans || step.Rewrites) && !step.Commits
}

func blocksFor(table string) Hazard {
	return Hazard{Offline, Caution, "this step blocks " + table + " for a time that grows with its rows"}
}

func (h Hazard) because(reason string) Hazard {
	if reason != "" {
		h.Message += ": " + reason
	}
	return h
}

func lockMessage(lock ops.Lock, table string) string {
	if lock == ops.AccessExclusive {
		return lock.String() + " on " + table + " blocks reads and writes"
	}
	return lock.String() + " on " + table + " blocks writes"
}
