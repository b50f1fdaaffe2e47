package ops

import (
	"errors"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
)

// BadArgument is the code for a slot that an author gave wrongly, or left out.
const BadArgument diag.Code = "op-argument-invalid"

// Arg is a slot as an author types it, with elements by name.
type Arg struct {
	Slot string `json:"slot"`
	Text string `json:"text"`
}

func (a Arg) String() string { return a.Slot + "=" + a.Text }

// ParseArgs reads command-line words: slot=value, --slot value, --slot=value, or a bare first word for name.
func ParseArgs(words []string) ([]Arg, error) {
	var args []Arg
	for i := 0; i < len(words); i++ {
		word, dashed := strings.CutPrefix(words[i], "--")
		slot, text, paired := strings.Cut(word, "=")
		switch {
		case paired:
		case dashed && i+1 < len(words):
			i++
			text = words[i]
		case !dashed && i == 0:
			slot, text = "name", word
		default:
			return nil, diag.Refuse(BadArgument, "%q is not slot=value", words[i]).WithHint("put quotes around a value that holds spaces")
		}
		args = append(args, Arg{strings.ReplaceAll(strings.ToLower(slot), "-", "_"), text})
	}
	return args, nil
}

// Author makes an op of a kind from an author's arguments.
func (scope Scope) Author(kind string, args []Arg) (Op, error) {
	op, err := New(kind)
	if err != nil {
		return nil, err
	}
	if err := scope.Fill(op, args); err != nil {
		return op, err
	}
	return op, scope.Complete(op)
}

// Revise returns a copy of an op with some slots replaced; an empty text clears one. The scope is the schema as it was
// before the op.
func (scope Scope) Revise(op Op, args []Arg) (Op, error) {
	revised := Copy(op)
	if err := scope.Fill(revised, args); err != nil {
		return revised, err
	}
	return revised, scope.Admit(revised)
}

// Fill sets an op's slots from arguments. It stops at the first that is wrong, keeping those before it.
func (scope Scope) Fill(op Op, args []Arg) error {
	kind, slots := op.About().Kind, SlotsOf(op)
	for _, arg := range args {
		if findSlot(slots, arg.Slot) == nil {
			return badArgument(kind, "%s has no slot %q", kind, arg.Slot)
		}
	}
	for i := range slots {
		slot := &slots[i]
		if slices.ContainsFunc(args, func(arg Arg) bool { return arg.Slot == slot.Name }) {
			slot.value.clear()
		}
		for _, arg := range args {
			if arg.Slot != slot.Name || arg.Text == "" {
				continue
			}
			if err := slot.value.parse(arg.Text, slot, scope); err != nil {
				return slotError(kind, slot, err)
			}
		}
		if slot.isHome && slot.value.isZero() {
			*slot.value.(*idValue) = idValue(scope.Schema)
		}
		if slot.Required && slot.value.isZero() {
			return missing(kind, slot)
		}
	}
	return nil
}

func slotError(kind string, slot *Slot, err error) error {
	if refusal, ok := errors.AsType[*diag.Refusal](err); ok {
		placed := *refusal
		placed.Message = slot.Name + "=: " + placed.Message
		return &placed
	}
	return badArgument(kind, "%s=: %v", slot.Name, err)
}

func missing(kind string, slot *Slot) error {
	return badArgument(kind, "%s needs %s=, %s", kind, slot.Name, slot.Help)
}

func badArgument(kind, format string, args ...any) error {
	return diag.Refuse(BadArgument, format, args...).WithHint("retrofit op info %s", kind)
}

// Args is the reverse of Author: the arguments that would make this op. The scope should be the schema before the op.
func (scope Scope) Args(op Op) []Arg {
	var args []Arg
	for _, slot := range SlotsOf(op) {
		if slot.Internal || slot.value.isZero() || slot.isHome && *slot.value.(*idValue) == idValue(scope.Schema) {
			continue
		}
		for _, text := range slot.value.show(&slot, scope) {
			args = append(args, Arg{slot.Name, text})
		}
	}
	return args
}
