package core

import (
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ops"
)

// Operator is the reference entry of one kind of op.
type Operator struct {
	ops.About
	Slots []OperatorSlot `json:"slots"`
	// Phase is its part in a rolling deploy: expand, contract, both or none. PhaseNote gives the exceptions, or the reason.
	Phase     string `json:"phase"`
	PhaseNote string `json:"phase_note,omitempty"`
}

// Rolling says how it takes part in a rolling deploy.
func (o Operator) Rolling() string {
	switch o.Phase {
	case "none":
		return "No rolling form: " + o.PhaseNote + "."
	case "both":
		return "Rolling deploy: both phases. " + o.PhaseNote
	}
	return strings.TrimSpace("Rolling deploy: " + o.Phase + ". " + o.PhaseNote)
}

// OperatorSlot is a slot that an author can give.
type OperatorSlot struct {
	Name     string   `json:"name"`
	Form     string   `json:"form"`
	Required bool     `json:"required"`
	Choices  []string `json:"choices,omitempty"`
	Help     string   `json:"help"`
}

// Operators lists the catalog.
func Operators() []Operator {
	var all []Operator
	for _, op := range ops.All() {
		all = append(all, operator(op))
	}
	return all
}

// FindOperator describes one kind of op.
func FindOperator(kind string) (Operator, error) {
	op, err := newOp(kind)
	if err != nil {
		return Operator{}, err
	}
	return operator(op), nil
}

func operator(op ops.Op) Operator {
	rolling := op.(ops.RollingOp).Rolling()
	o := Operator{About: op.About(), Slots: []OperatorSlot{}, Phase: rolling.Phase(), PhaseNote: rolling.Note}
	for _, slot := range ops.SlotsOf(op) {
		if !slot.Internal {
			o.Slots = append(o.Slots, OperatorSlot{slot.Name, slot.Form(), slot.Required, slot.Choices, slot.Help})
		}
	}
	return o
}

// OpKinds names every operator.
func OpKinds() []string {
	var kinds []string
	for _, op := range ops.All() {
		kinds = append(kinds, op.About().Kind)
	}
	return kinds
}

func newOp(kind string) (ops.Op, error) {
	op, err := ops.New(kind)
	if err != nil {
		return nil, diag.From(err).WithHint("%s", text.Suggest(kind, OpKinds(), "see retrofit op info"))
	}
	return op, nil
}
