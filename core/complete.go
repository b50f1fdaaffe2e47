package core

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

var commonTypes = []string{
	"text", "bigint", "integer", "boolean", "timestamptz", "date", "numeric", "uuid", "jsonb",
	"smallint", "double precision", "real", "timestamp", "time", "interval", "bytea", "inet", "varchar", "text[]",
}

// SlotValues lists what could be typed for one slot of an op, after the arguments given so far.
func SlotValues(scope ops.Scope, kind string, args []ops.Arg, name string) []string {
	op, err := ops.New(kind)
	if err != nil {
		return nil
	}
	if scope.Catalog != nil {
		_ = scope.Fill(op, args) // it fills what it can, so that columns are offered from the table named
	}
	for _, slot := range ops.SlotsOf(op) {
		if slot.Name == name && !slot.Internal {
			return valuesOf(scope, &slot)
		}
	}
	return nil
}

// CompleteArg offers endings for a slot=value word of an op, after the words given so far.
func (d *Draft) CompleteArg(kind string, given []string, typed string) (offers []string) {
	args, _ := ops.ParseArgs(given) // arguments that do not parse are ignored
	if name, value, hasValue := strings.Cut(typed, "="); hasValue {
		scope, _ := d.Scope() // with no schema, no element is offered
		for _, offer := range SlotValues(scope, kind, args, name) {
			offers = append(offers, name+"="+value[:strings.LastIndexByte(value, ',')+1]+offer)
		}
	} else if operator, err := FindOperator(kind); err == nil {
		for _, slot := range operator.Slots {
			if !slices.ContainsFunc(args, func(arg ops.Arg) bool { return arg.Slot == slot.Name }) {
				offers = append(offers, slot.Name+"=")
			}
		}
	}
	return slices.DeleteFunc(offers, func(offer string) bool { return !strings.HasPrefix(offer, typed) })
}

func valuesOf(scope ops.Scope, slot *ops.Slot) []string {
	switch {
	case scope.Catalog == nil:
	case slot.Kinds != 0:
		return scope.Candidates(slot.Within(scope.Catalog), slot.Kinds)
	case slot.Form() == "type":
		return slices.Concat(commonTypes, scope.Candidates(0, schema.AnyType))
	}
	return slot.Choices
}

// CompletePath lists the folders and SQL files whose paths begin as typed.
func (d *Draft) CompletePath(typed string) []string {
	folder, start := filepath.Split(typed)
	entries, _ := os.ReadDir(d.absolute(folder)) // what is typed need not be a path
	var files, folders []string
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case !strings.HasPrefix(name, start) || start == "" && name[0] == '.':
		case entry.IsDir():
			folders = append(folders, folder+name+"/")
		case strings.EqualFold(filepath.Ext(name), ".sql"):
			files = append(files, folder+name)
		}
	}
	return append(files, folders...)
}

// Renaming returns the operator that renames what the entry at an index is about, with the argument that names it. The
// kind is empty if that element is dropped or cannot be renamed.
func (d *Draft) Renaming(i int) (kind string, args []ops.Arg) {
	if i < 0 {
		return "", nil
	}
	h := d.History()
	subject := h.Subject(i)
	if subject == nil || history.Is[*ops.MarkData](&h.Entries[i]) || h.Catalog.Get(subject.ID) == nil {
		return "", nil
	}
	for _, op := range ops.All() {
		if _, renames := op.(*ops.Rename); renames {
			if slot := ops.SlotsOf(op)[0]; subject.Kind.Is(slot.Kinds) {
				scope := ops.Scope{Catalog: h.Catalog, Schema: h.Root(h.Entries[i].Log)}
				return op.About().Kind, []ops.Arg{{Slot: slot.Name, Text: scope.Format(subject.ID)}}
			}
		}
	}
	return "", nil
}
