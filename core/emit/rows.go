package emit

import (
	"slices"
	"strings"

	"example.com/retrofit/core/base/text"
)

// Rows is what a target's rows say of a step: see package rowcheck.
type Rows struct {
	// Breaking counts the rows that break the step's most broken rule, and Sample has the keys of a few.
	Breaking int64    `json:"breaking"`
	Lost     int64    `json:"lost"`
	Sample   []string `json:"sample"`
	// Unknown says that the step may fail or lose more: see the findings.
	Unknown  bool         `json:"unknown,omitempty"`
	Findings []RowFinding `json:"findings"`
}

// The units of a loss.
const (
	UnitRow   = "row"
	UnitValue = "value"
)

// RowFinding is the count for one rule or one loss.
type RowFinding struct {
	// Subject is the rule, or what loses its rows or values.
	Subject string `json:"subject"`
	IsLoss  bool   `json:"loss,omitempty"`
	Unit    string `json:"unit,omitempty"`
	Count   int64  `json:"count"`
	// Sample holds values of Key.
	Key    string   `json:"key,omitempty"`
	Sample []string `json:"sample,omitempty"`
	// Unknown is why there is no count.
	Unknown string `json:"unknown,omitempty"`
}

// Breaks reports whether the step would fail.
func (f RowFinding) Breaks() bool { return !f.IsLoss && f.Count > 0 }

// MayBreak reports whether it cannot be known that the step will not.
func (f RowFinding) MayBreak() bool { return !f.IsLoss && f.Unknown != "" }

// Severity ranks a finding as hazards are ranked.
func (f RowFinding) Severity() Severity {
	switch {
	case f.Count > 0:
		return Loss
	case f.Unknown != "":
		return Caution
	}
	return Note
}

func (f RowFinding) String() string {
	switch {
	case f.Unknown != "" && f.IsLoss:
		return "cannot know what is lost (" + f.Subject + "): " + f.Unknown
	case f.Unknown != "":
		return "cannot know whether rows break " + f.Subject + ": " + f.Unknown
	case f.IsLoss && f.Count == 0:
		return "no " + f.Unit + " of " + f.Subject + " goes"
	case f.IsLoss && f.Count == 1:
		return "1 " + f.Unit + " of " + f.Subject + " goes"
	case f.IsLoss:
		return text.Count(int(f.Count), f.Unit) + " of " + f.Subject + " go"
	case f.Count == 0:
		return "no row breaks " + f.Subject
	}
	line := text.Count(int(f.Count), "row") + " would break " + f.Subject
	if len(f.Sample) == 0 {
		return line
	}
	line += " (" + f.Key + " " + strings.Join(f.Sample, ", ")
	if f.Count > int64(len(f.Sample)) {
		line += ", …"
	}
	return line + ")"
}

// AddFinding adds to the step's Rows.
func (s *Step) AddFinding(f RowFinding) {
	if s.Rows == nil {
		s.Rows = &Rows{Sample: []string{}}
	}
	rows := s.Rows
	if slices.ContainsFunc(rows.Findings, func(earlier RowFinding) bool { return !f.IsLoss && earlier.String() == f.String() }) {
		return
	}
	rows.Findings, rows.Unknown = append(rows.Findings, f), rows.Unknown || f.Unknown != ""
	if f.IsLoss {
		rows.Lost += f.Count
	} else if f.Count > rows.Breaking {
		rows.Breaking, rows.Sample = f.Count, append([]string{}, f.Sample...)
	}
}

// RowFindings lists the findings of all the steps.
func (s *Script) RowFindings() (findings []RowFinding) {
	for _, step := range s.Steps {
		if step.Rows != nil {
			findings = append(findings, step.Rows.Findings...)
		}
	}
	return findings
}
