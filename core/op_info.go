package core

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/ops"
)

// Operator is the reference entry of one kind of op.
type Operator struct {
	ops.About
	Slots []OperatorSlot `json:"slots"`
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
	o := Operator{About: op.About(), Slots: []OperatorSlot{}}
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
