package ops

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/schema"
)

// Tx runs ops on a catalog, one at a time. An op that fails leaves the catalog as it was.
type Tx struct {
	*schema.Catalog
	// Engine is the major version of PostgreSQL that the schema is for.
	Engine int
	// SkipsOnline skips the online forms of indexes and constraints, unless an op asks for its own.
	SkipsOnline bool
	// LockWait is how long the online forms go on trying for a lock, as in LockRetry.
	LockWait string
	// SwapsTwins says that the expand of a release has prepared each cast: see Twin.
	SwapsTwins bool

	// adopts is the running op's slot of that name.
	adopts  bool
	changes []schema.Change
	// script is nil in plain replay, which makes no SQL.
	script *Script
	// onRebuild, if set, is told of the elements that an op drops and makes again.
	onRebuild func(ids []schema.ID)

	slots     Slots
	named     []schema.ID
	collector *schema.Walker
	// columns are the definitions that the columns made so far may share.
	columns map[plainColumn]*schema.Column
}

// NewTx returns a Tx that changes the given catalog.
func NewTx(c *schema.Catalog, engine int) *Tx {
	tx := &Tx{Catalog: c, Engine: engine}
	tx.collector = &schema.Walker{ID: func(id *schema.ID) { tx.named = append(tx.named, *id) }}
	return tx
}

// Outcome is all that follows from running an op.
type Outcome struct {
	Changes []schema.Change
	Steps   []Step
	// Inverse takes the change back, when run in this order straight after it.
	Inverse []Op
	// NoInverse says why the op cannot be reversed, if it cannot.
	NoInverse  error
	Advisories []diag.Advisory
	Rows       RowChanges
}

// Replay runs an op and returns what it changed.
func (tx *Tx) Replay(op Op) ([]schema.Change, error) { return tx.replay(op, tx.slots.of(op)) }

func (tx *Tx) replay(op Op, slots []Slot) ([]schema.Change, error) {
	tx.changes = tx.changes[:0]
	if err := tx.run(op, slots); err != nil {
		tx.Undo(tx.changes)
		return nil, err
	}
	return slices.Clone(tx.changes), nil
}

// Explain runs an op as Replay does, and also works out its SQL and its inverse.
func (tx *Tx) Explain(op Op) (Outcome, error) {
	script := newScript(tx.Catalog)
	script.engine, script.lockWait, tx.script = tx.Engine, tx.LockWait, script
	script.skipsOnline = tx.SkipsOnline && !asksForOnline(op)
	changes, err := tx.Replay(op)
	tx.script = nil
	if err != nil {
		return Outcome{}, err
	}
	slices.Reverse(script.inverse)
	return Outcome{changes, script.finish(), script.inverse, script.noInverse, script.advisories, script.rows}, nil
}

// do runs an op as part of the current one, with its steps and its inverse.
func (tx *Tx) do(ops ...Op) error {
	for _, op := range ops {
		if err := tx.run(op, tx.slots.of(op)); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) run(op Op, slots []Slot) error {
	if err := tx.checkSlots(op, slots); err != nil {
		return err
	}
	return op.Run(tx)
}

// silently runs work without recording its SQL or inverse, which the caller supplies.
func (tx *Tx) silently(work func() error) error {
	script := tx.script
	tx.script = nil
	defer func() { tx.script = script }()
	return work()
}

// write adds steps. It is not called in plain replay, and sees the catalog as it is at this point of the op.
func (tx *Tx) write(steps func(w *Script)) {
	if tx.script != nil {
		steps(tx.script)
	}
}

// inverse names the ops that take back what has been done since the last call, in the order to run them.
func (tx *Tx) inverse(ops ...Op) {
	if tx.script != nil {
		for _, op := range slices.Backward(ops) {
			tx.script.inverse = append(tx.script.inverse, op)
		}
	}
}

// create adds a new element, under the rules for ids and names.
func (tx *Tx) create(e *schema.Element) error {
	if earlier := tx.Last(e.ID); earlier != nil {
		return violation(RuleFreshID, e.ID, "the id %s was already given to %s", e.ID, tx.Describe(earlier))
	}
	if err := tx.checkName(e); err != nil {
		return err
	}
	// PostgreSQL lists the default privileges of PUBLIC before those of any role.
	e.Grants = tx.GrantsOnCreate(e)
	if len(e.Grants) > 1 {
		e.Grantees = grantees(&schema.Element{Grantees: []string{schema.Public}}, e.Grants)
	}
	tx.put(e)
	return nil
}

// createAlone implements an op that creates one element and needs no more than CREATE and DROP.
func (tx *Tx) createAlone(e *schema.Element) error {
	mark := tx.mark()
	if err := tx.create(e); err != nil {
		return err
	}
	tx.writeCreated(mark, e)
	return nil
}

// writeCreated writes the SQL for everything created since a mark, and makes dropping e the inverse.
func (tx *Tx) writeCreated(mark int, e *schema.Element) {
	tx.write(func(w *Script) {
		w.build(tx.createdSince(mark))
		tx.inverse(Dropping(e))
	})
}

// derive returns a fresh id computed from another, for an element that an op implies.
func (tx *Tx) derive(from schema.ID, label string) schema.ID {
	id := from.Derive(label)
	for tx.Last(id) != nil {
		id = id.Derive("")
	}
	return id
}

// edit replaces an element with a changed clone, and returns that.
func (tx *Tx) edit(id schema.ID, change func(e *schema.Element)) *schema.Element {
	e := tx.Get(id).Clone()
	change(e)
	tx.put(e)
	return e
}

func (tx *Tx) put(e *schema.Element) { tx.changes = append(tx.changes, tx.Put(e)) }
func (tx *Tx) remove(id schema.ID)   { tx.changes = append(tx.changes, tx.Delete(id)) }

// mark notes how far the op has got.
func (tx *Tx) mark() int { return len(tx.changes) }

func (tx *Tx) createdSince(mark int) []*schema.Element {
	var created []*schema.Element
	for _, change := range tx.changes[mark:] {
		if change.Before == nil && tx.Get(change.After.ID) != nil {
			created = append(created, tx.Get(change.After.ID))
		}
	}
	return created
}

// Subject returns the first element that an op's slots name: the one that it changes, or adds to.
func (tx *Tx) Subject(op Op) schema.ID { return tx.subject(tx.slots.of(op)) }

func (tx *Tx) subject(slots []Slot) schema.ID {
	for tx.named = tx.named[:0]; len(slots) > 0 && len(tx.named) == 0; slots = slots[1:] {
		slots[0].value.walk(tx.collector)
	}
	if len(tx.named) == 0 {
		return 0
	}
	return tx.named[0]
}

// Author is Replay for a new op. Just before the op runs, it tells locate its Subject.
func (tx *Tx) Author(op Op, locate func(subject schema.ID)) ([]schema.Change, error) {
	slots := tx.slots.of(op)
	locate(tx.subject(slots))
	return tx.replay(op, slots)
}
