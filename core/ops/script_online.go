package ops

import (
	"slices"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// OnlineForm is a change as steps that let reads and writes go on.
type OnlineForm struct {
	// Before and After read the rows, and commit as they go. Each can run again after a failure.
	// Swap is the change itself, and is brief or blocks nobody.
	Before, Swap, After []Step
	// Whole says that the form stands for all the steps of its op, and not only for the first.
	Whole bool
	// Refusal says why this table cannot take the form.
	Refusal error
	// Checks go ahead of Before, where no other op waits for the swap. Needs are the elements that Before relies on.
	Checks []Step
	Needs  []schema.ID
}

func asksForOnline(op Op) bool {
	switch op := op.(type) {
	case *CreateIndex:
		return op.Concurrently
	case *Restore:
		return op.concurrently
	}
	return false
}

// collect returns the steps that a function writes, apart from the script's own.
func (w *Script) collect(write func(w *Script)) []Step {
	apart := newScript(w.Catalog)
	apart.engine, apart.lockWait = w.engine, w.lockWait
	write(apart)
	return apart.finish()
}

// temporaryName is what a new index or constraint is called until it takes its own name.
func temporaryName(e *schema.Element) string {
	const prefix = "_retrofit_new_"
	suffix := "_" + e.ID.String()[:6]
	return schema.CutName(prefix+e.Name, schema.MaxNameBytes-len(suffix)) + suffix
}

func renamed(e *schema.Element, name string) *schema.Element {
	e = e.Clone()
	e.Name = name
	return e
}

// offerOnline gives the step that adds a constraint or index its online forms, if PostgreSQL has any.
// adopted are the partitions' indexes that exist already.
func (w *Script) offerOnline(step *Step, e *schema.Element, adopted []*schema.Element) {
	table, validity := w.Last(e.Parent), e.Validity()
	switch {
	case w.skipsOnline, !table.Kind.Is(schema.AnyRelation), e.Kind.Is(schema.AnyIndexed) && !buildsConcurrently(e):
	case validity == nil:
		step.Staged = &OnlineForm{
			Before: w.collect(func(w *Script) { w.buildIndexes(e, adopted) }),
			Swap:   w.collect(func(w *Script) { w.publishIndexes(e, adopted) }),
		}
		step.Online = step.Staged
		if e.Kind == schema.KindIndex && !table.IsPartitioned() {
			step.Online = &OnlineForm{Swap: w.collect(func(w *Script) { w.buildUnderOwnName(e) })}
		}
	case validity.NotEnforced, !w.canBeUnchecked(e):
	case validity.NotValid:
		step.Online = &OnlineForm{Swap: w.collect(func(w *Script) { w.addUnchecked(e) })}
	default:
		step.Online = &OnlineForm{
			Swap: w.collect(func(w *Script) {
				w.dropIfUnchecked(e)
				w.addUnchecked(e)
			}),
			After: w.collect(func(w *Script) { w.validateAdded(e) }),
		}
		// A partition keeps the name that its copy of a foreign key was created with.
		if e.Kind == schema.KindCheck || !table.IsPartitioned() {
			helper := renamed(e, temporaryName(e))
			step.Staged = &OnlineForm{
				Before: w.collect(func(w *Script) { w.addHelper(helper, w.Describe(e)) }),
				Swap:   w.collect(func(w *Script) { w.step(e, w.F("%v RENAME CONSTRAINT %v TO %v", w.Alter(e.Parent), helper, e)) }),
			}
		}
	}
}

// buildsConcurrently reports whether an element is an index, or a key that can take over an index.
func buildsConcurrently(e *schema.Element) bool {
	return e.Kind == schema.KindIndex || e.Kind.Is(schema.AnyKey) && !e.Key().WithoutOverlaps
}

// canBeUnchecked reports whether a check or foreign key can be added NOT VALID.
func (w *Script) canBeUnchecked(e *schema.Element) bool {
	return e.Kind != schema.KindForeignKey || !w.Last(e.Parent).IsPartitioned() || w.engine >= 18
}

// addsAgain is deferred around an op that drops an index or constraint and adds it again. Online, the new one is built
// ahead under a temporary name, or else on a copy of the table.
func (tx *Tx) addsAgain(old *schema.Element, id schema.ID) (done func()) {
	w := tx.script
	if w == nil || w.skipsOnline || tx.Get(old.Parent).Kind != schema.KindTable {
		return func() {}
	}
	first, onCopy := len(w.steps), tx.rewrites(old.Parent)
	return func() {
		defer onCopy()
		own, e := w.steps[first:], tx.Get(id)
		scans := func(s *Step) bool { return s.Scans }
		at := slices.IndexFunc(own, scans)
		// Until the swap, the new index would check at once what clients may put off.
		if at < 0 || slices.ContainsFunc(own[at+1:], scans) || own[at].SQL != w.Add(e, false) || len(tx.ChildTables(old.Parent)) > 0 ||
			old.Key() != nil && old.Key().Deferrable && e.Key() != nil && e.Key().Deferrable {
			return
		}
		w.offerOnline(own[at], e, nil)
		staged := own[at].Staged
		if staged == nil {
			return
		}
		form := &OnlineForm{Before: staged.Before}
		for i, step := range own {
			step.InOnlineForm = true
			if i == at {
				form.Swap = append(form.Swap, staged.Swap...)
			} else {
				form.Swap = append(form.Swap, closed([]Step{*step})...)
			}
		}
		own[0].Online, own[0].Staged = form, form
	}
}

func unchecked(e *schema.Element) *schema.Element {
	e = e.Clone()
	e.Validity().NotValid = true
	return e
}

// addUnchecked adds a constraint as NOT VALID.
func (w *Script) addUnchecked(e *schema.Element) *Step {
	e = unchecked(e)
	step := w.step(e, w.Add(e, false))
	w.addition(e, step)
	return step
}

// dropIfUnchecked drops the NOT VALID constraint that an earlier run left when its validation failed.
func (w *Script) dropIfUnchecked(e *schema.Element) {
	w.step(nil, ddl.Housekeeping("", w.F("IF EXISTS (SELECT FROM pg_constraint WHERE conrelid = %v AND conname = %v AND NOT convalidated) THEN %v; END IF",
		w.regclass(e.Parent), ddl.Literal(e.Name), w.Drop(e))))
}

func (w *Script) validate(e *schema.Element) *Step {
	return w.step(e, w.F("%v VALIDATE CONSTRAINT %v", w.Alter(e.Parent), e)).imposing(w.Describe(e)).locking(ShareUpdateExclusive)
}

func (w *Script) validateAdded(e *schema.Element) *Step {
	step := w.validate(e)
	step.CommitAfter, step.Undo = true, w.F("%v, ADD %v", w.Drop(e), w.Constraint(unchecked(e)))
	return step
}

// Validating returns the step that validates a constraint which was added NOT VALID.
func Validating(c *schema.Catalog, constraint schema.ID) []Step {
	return newScript(c).collect(func(w *Script) { w.validateAdded(c.Get(constraint)) })
}

// addHelper adds and validates a constraint under a temporary name.
func (w *Script) addHelper(helper *schema.Element, rule string) {
	w.step(nil, ddl.Housekeeping("", w.F("IF EXISTS (SELECT FROM pg_constraint WHERE conrelid = %v AND conname = %v) THEN %v; END IF",
		w.regclass(helper.Parent), ddl.Literal(helper.Name), w.Drop(helper))))
	add := w.addUnchecked(helper)
	add.CommitAfter, add.Undo = true, w.Drop(helper)
	w.validateAdded(helper).Imposes = rule
}

// notNullOnline has a validated check prove that each column holds no NULL, so that SET NOT NULL reads no row.
// It goes ahead of the steps of another form, which may be empty.
func (w *Script) notNullOnline(columns []*schema.Element, rest OnlineForm) *OnlineForm {
	proof := func(column *schema.Element) *schema.Element {
		expr := nonNullTest(column.ID)
		return &schema.Element{Kind: schema.KindCheck, Parent: column.Parent, Name: "retrofit_not_null_" + column.ID.String(), Def: &schema.Check{Expr: expr}}
	}
	before := w.collect(func(w *Script) {
		for _, column := range columns {
			w.addHelper(proof(column), w.PathOf(column)+" is NOT NULL")
		}
	})
	swap := w.collect(func(w *Script) {
		for _, column := range columns {
			set := w.setNotNull(column)
			set.Scans, set.Imposes = false, ""
			w.step(column, w.Drop(proof(column)))
		}
	})
	return &OnlineForm{Before: slices.Concat(before, rest.Before), Swap: slices.Concat(swap, rest.Swap)}
}

// provesNotNull reports whether `column IS NOT NULL` means what NOT NULL does. For a composite value it does not: it
// tests the fields.
func (w *Script) provesNotNull(column *schema.Element) bool {
	t := Underlying(w.Catalog, column.Column().Type)
	return column.Kind == schema.KindColumn && (t.Element == 0 || t.IsArray() || !w.Last(t.Element).Kind.Is(schema.KindComposite|schema.AnyRelation))
}
