package reconcile

import (
	"slices"
	"strings"
	"unicode"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Clash is an element that two blocks change so that, though every op replays, the later undoes what the earlier did.
type Clash struct {
	// Element describes it, and Properties are what both set.
	Element    string   `json:"element"`
	Properties []string `json:"properties"`
	// Earlier is the last op of the earlier blocks to change it, and Later are the later block's, whose result stays.
	Earlier Op   `json:"earlier"`
	Later   []Op `json:"later"`
	// Texts are the slots of a definition that do not merge. With those resolved and with Args, Revises has both sides' edits.
	Texts   []Text    `json:"texts,omitempty"`
	Args    []ops.Arg `json:"-"`
	Revises Op        `json:"-"`

	id schema.ID
}

// Winner is the op whose result stays.
func (c Clash) Winner() Op { return c.Later[len(c.Later)-1] }

func (c Clash) String() string {
	return c.Element + ": " + c.Earlier.String() + " and " + c.Winner().String() + " both change its " + strings.Join(c.Properties, " and ")
}

// edit is all that some entries do to one element.
type edit struct {
	before, after *schema.Element
	// steps are the entries, each with its own change.
	steps []editStep
}

type editStep struct {
	op Op
	schema.Change
}

type edits struct {
	ids  []schema.ID
	byID map[schema.ID]*edit
}

func (e *edits) add(op Op, changes []schema.Change) {
	if e.byID == nil {
		e.byID = map[schema.ID]*edit{}
	}
	for _, change := range changes {
		id := change.Element().ID
		if e.byID[id] == nil {
			e.ids, e.byID[id] = append(e.ids, id), &edit{before: change.Before}
		}
		e.byID[id].after, e.byID[id].steps = change.After, append(e.byID[id].steps, editStep{op, change})
	}
}

// setters lists the ops that changed one of some properties.
func (e *edit) setters(properties []string) (found []Op) {
	for _, step := range e.steps {
		sets := step.Before == nil || step.After == nil ||
			slices.ContainsFunc(schema.ChangedProperties(step.Before, step.After), func(p string) bool { return slices.Contains(properties, p) })
		if sets && (len(found) == 0 || found[len(found)-1].ID != step.op.ID) {
			found = append(found, step.op)
		}
	}
	if found == nil {
		return []Op{e.steps[len(e.steps)-1].op}
	}
	return found
}

// editsAlone returns what a block does with no other block ahead.
func (j *judge) editsAlone(block int) *edits {
	var alone edits
	for _, op := range j.Blocks[block].AllOps() {
		alone.add(op, op.replayed().Changes)
	}
	return &alone
}

// clashes compares, for each block after the first, what the blocks ahead of it did with what is left of that after it.
func (j *judge) clashes(order *Order) (found []Clash) {
	inOrder := make([]edits, len(order.blocks))
	var ahead edits
	for i := order.First; i < len(order.DryRun.Entries); i++ {
		entry := &order.DryRun.Entries[i]
		if block, inFork := j.blockOf[entry.ID]; inFork && slices.Contains(order.blocks, block) {
			inOrder[slices.Index(order.blocks, block)].add(j.own[entry.ID], entry.Changes)
		}
	}
	for k, block := range order.blocks {
		alone := j.editsAlone(block)
		for _, id := range inOrder[k].ids {
			merge := order.merges[blockElement{block, id}]
			if earlier := ahead.byID[id]; earlier != nil || merge != nil && merge.failed {
				if clash, is := j.clashOver(order, &ahead, &inOrder[k], alone.byID[id], merge, id); is {
					found = append(found, clash)
				}
			}
		}
		for _, id := range inOrder[k].ids {
			for _, step := range inOrder[k].byID[id].steps {
				ahead.add(step.op, []schema.Change{step.Change})
			}
		}
	}
	return found
}

func (j *judge) clashOver(order *Order, ahead, block *edits, alone *edit, merge *definitionMerge, id schema.ID) (clash Clash, is bool) {
	earlier, later := ahead.byID[id], block.byID[id]
	if earlier == nil {
		// The edit that does not merge is of a part, such as a view's column.
		at := slices.IndexFunc(ahead.ids, func(part schema.ID) bool { return ahead.byID[part].steps[0].Element().Parent == id })
		if at < 0 {
			return clash, false
		}
		earlier = &edit{before: later.before, after: later.before, steps: ahead.byID[ahead.ids[at]].steps}
	}
	if earlier.before == nil || earlier.after == nil {
		return clash, false
	}
	clash = Clash{Element: order.DryRun.Catalog.Describe(earlier.after), id: id}
	if later.after == nil {
		return j.madeAgain(order, clash, earlier, later, block)
	}
	own := earlier.before
	if alone != nil && alone.after != nil {
		own = alone.after
	}
	lost := schema.Overwritten(earlier.before, earlier.after, own, later.after)
	if merge != nil {
		lost = slices.DeleteFunc(lost, func(property string) bool { return statedByOp(later.after, property) })
	}
	for _, property := range lost {
		clash.Properties = append(clash.Properties, propertyWords(property))
	}
	if merge != nil && merge.failed {
		clash.Texts, clash.Args, clash.Revises = merge.texts, merge.args, j.own[merge.last]
		lost = append(lost, schema.ChangedProperties(earlier.after, later.after)...)
		clash.Properties = append(clash.Properties, merge.slots()...)
	}
	setters := earlier.setters(lost)
	clash.Earlier, clash.Later = setters[len(setters)-1], later.setters(lost)
	return clash, len(clash.Properties) > 0
}

// statedByOp reports whether a property is set by the ops that hold a whole definition.
func statedByOp(e *schema.Element, property string) bool {
	if e.Kind == schema.KindTable {
		return strings.HasSuffix(property, "RowSecurity")
	}
	return e.IsOfDefinition(property)
}

func (m slotMerge) slots() (names []string) {
	for _, text := range m.texts {
		names = append(names, text.Slot)
	}
	if names == nil {
		return []string{"definition"}
	}
	return names
}

// madeAgain finds the clash in dropping an element that an earlier block changed, and making another of its name.
func (j *judge) madeAgain(order *Order, clash Clash, earlier, later *edit, block *edits) (Clash, bool) {
	old := earlier.before
	for _, id := range block.ids {
		made := block.byID[id]
		if e := made.after; made.before != nil || e == nil || e.Kind != old.Kind || e.Parent != old.Parent || e.Name != old.Name {
			continue
		}
		changed := schema.ChangedProperties(old, earlier.after)
		if !slices.ContainsFunc(schema.ChangedProperties(earlier.after, made.after), func(p string) bool { return slices.Contains(changed, p) }) {
			return clash, false
		}
		setters := earlier.setters(changed)
		clash.Properties, clash.Earlier = []string{"definition"}, setters[len(setters)-1]
		clash.Later = []Op{later.steps[len(later.steps)-1].op, made.steps[0].op}
		if c := order.DryRun.Catalog; old.Kind != schema.KindTable && Definition(c, old) != nil && len(made.steps) == 1 {
			scope := order.DryRun.Scope()
			merge := mergeSlots(scope, Definition(c, old), Definition(c, earlier.after), clash.Winner().Decoded(), [2]string{clash.Earlier.Side, clash.Winner().Side})
			for _, arg := range merge.args {
				sides := [2]string{slotText(scope, Definition(c, earlier.after), arg.Slot), slotText(scope, clash.Winner().Decoded(), arg.Slot)}
				merge.texts = append(merge.texts, Text{arg.Slot, sides, arg.Text})
			}
			clash.Texts, clash.Revises = merge.texts, clash.Winner()
		}
		return clash, true
	}
	return clash, false
}

// propertyWords formats a field's name for a sentence: NotNull is "not null".
func propertyWords(field string) string {
	if field == "Parent" {
		return "place"
	}
	var words []rune
	for i, r := range field {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(field[i-1])) {
			words = append(words, ' ')
		}
		words = append(words, unicode.ToLower(r))
	}
	return string(words)
}
