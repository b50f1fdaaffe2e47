package reconcile

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/project/git"
	"example.com/retrofit/core/schema"
)

// Some ops state a whole definition, so the later of two would undo the earlier's edit. Their slots are merged instead.

// statesDefinition tells such ops by their kind, which spares reading the others.
func statesDefinition(kind string) bool {
	switch ops.Prototype(kind).(type) {
	case *ops.ReplaceFunction, *ops.ReplaceView, *ops.ReplacePolicy, *ops.SetRowLevelSecurity:
		return true
	}
	return false
}

// Definition returns the op that would give an element the definition that it has in a catalog.
func Definition(c *schema.Catalog, e *schema.Element) ops.Op {
	switch {
	case e.Kind.Is(schema.AnyRoutine):
		return &ops.ReplaceFunction{On: e.ID, Def: *e.Routine()}
	case e.Kind == schema.KindPolicy:
		return &ops.ReplacePolicy{On: e.ID, Def: *e.Policy()}
	case e.Kind == schema.KindTable:
		return &ops.SetRowLevelSecurity{On: e.ID, Enabled: e.Table().RowSecurity, Forced: e.Table().ForceRowSecurity}
	case e.Kind.Is(schema.KindView | schema.KindMaterializedView):
		return ops.ReplacingView(c, e)
	}
	return nil
}

// Text is one slot of a definition that both sides changed, and that does not merge.
type Text struct {
	Slot string `json:"slot"`
	// Sides are the earlier block's text and the later one's.
	Sides [2]string `json:"sides"`
	// Marked is the two merged, with git's markers around each conflict.
	Marked string `json:"marked"`
}

// slotMerge is what a three-way merge makes of the later side's op.
type slotMerge struct {
	// args are the slots that have merged to something other than the later side has, and texts those that conflict.
	args  []ops.Arg
	texts []Text
}

// mergeSlots merges the slots of two definitions with those of their ancestor. All are written under the same names.
func mergeSlots(scope ops.Scope, base, earlier, later ops.Op, labels [2]string) (merge slotMerge) {
	all := [3][]ops.Arg{scope.Args(base), scope.Args(earlier), scope.Args(later)}
	for _, slot := range ops.SlotsOf(later) {
		if slot.Internal || slices.Contains([]string{"on", "in", "name"}, slot.Name) {
			continue
		}
		var texts [3]string
		for side, args := range all {
			if at := slices.IndexFunc(args, func(arg ops.Arg) bool { return arg.Slot == slot.Name }); at >= 0 {
				texts[side] = args[at].Text
			}
		}
		if texts[1] == texts[0] || texts[1] == texts[2] {
			continue
		}
		merged, clean := texts[1], texts[2] == texts[0]
		if !clean {
			merged, clean = mergeList(slot.Name, texts)
		}
		if !clean {
			var err error
			merged, clean, err = git.MergeText(texts[0], [2]string{texts[1], texts[2]}, labels)
			if err != nil {
				merged = texts[2]
			}
		}
		if !clean {
			merge.texts = append(merge.texts, Text{slot.Name, [2]string{texts[1], texts[2]}, merged})
		} else if merged != texts[2] {
			merge.args = append(merge.args, ops.Arg{Slot: slot.Name, Text: merged})
		}
	}
	return merge
}

// mergeList merges a slot whose items each set one thing: a routine's clauses, or a view's options.
func mergeList(slot string, texts [3]string) (merged string, clean bool) {
	var sides [3]map[string]string
	var keys []string
	separator := map[string]string{"traits": " ", "options": ","}[slot]
	if separator == "" {
		return "", false
	}
	for side, text := range texts {
		items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
		if slot == "traits" {
			items, _ = pgsql.Traits(text) // they were read when the op was made
		}
		sides[side] = map[string]string{}
		for _, item := range items {
			key := itemKey(item)
			sides[side][key] = item
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	var items []string
	for _, key := range keys {
		item := sides[2][key]
		if item == sides[0][key] {
			item = sides[1][key]
		} else if sides[1][key] != sides[0][key] && sides[1][key] != item {
			return "", false
		}
		if item != "" {
			items = append(items, item)
		}
	}
	return strings.Join(items, separator), true
}

// itemKey names what a routine's clause or an option sets.
func itemKey(item string) string {
	words := strings.FieldsFunc(item, func(r rune) bool { return r == ' ' || r == '=' })
	switch {
	case len(words) == 0:
		return ""
	case words[0] == "SET":
		return strings.Join(words[:2], " ")
	case words[0] == "IMMUTABLE":
		return "STABLE"
	}
	return words[0]
}
