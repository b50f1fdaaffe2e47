package core

import (
	"slices"
	"strings"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/text"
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

// CompleteArg offers endings for a slot=value word of an op, after the words given so far.
func (d *Draft) CompleteArg(kind string, given []string, typed string) []string {
	op, err := ops.New(kind)
	if err != nil {
		return nil
	}
	scope, noScope := d.Scope()
	args, _ := ops.ParseArgs(given) // what cannot be read narrows nothing
	if noScope == nil {
		_ = scope.Fill(op, args) // it fills what it can, so that columns are offered from the table named
	}
	name, value, hasValue := strings.Cut(typed, "=")
	var offers []string
	for _, slot := range ops.SlotsOf(op) {
		switch {
		case slot.Internal:
		case !hasValue && !slices.ContainsFunc(args, func(arg ops.Arg) bool { return arg.Slot == slot.Name }):
			offers = append(offers, slot.Name+"=")
		case hasValue && slot.Name == name:
			values := slot.Choices
			if slot.Kinds != 0 && noScope == nil {
				values = scope.Candidates(slot.Within(scope.Catalog), slot.Kinds)
			}
			for _, offer := range values {
				offers = append(offers, name+"="+value[:strings.LastIndexByte(value, ',')+1]+offer)
			}
		}
	}
	return slices.DeleteFunc(offers, func(offer string) bool { return !strings.HasPrefix(offer, typed) })
}
