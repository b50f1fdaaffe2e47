package history

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Cursor is a catalog that moves through a history, at a cost in proportion to the distance.
// It is for one goroutine at a time.
type Cursor struct {
	history *History
	catalog *schema.Catalog
	tx      *ops.Tx
	at      int
}

// Cursor returns a cursor that stands after the last entry.
func (h *History) Cursor() *Cursor { return h.cursorOn(h.Catalog.Clone(), len(h.Entries)) }

// CursorAt returns a cursor after the first n entries, reached from the nearer end.
func (h *History) CursorAt(n int) *Cursor {
	var c *Cursor
	if n < len(h.Entries)/2 {
		c = h.cursorOn(schema.NewCatalog(), 0)
		c.catalog.Reserve(len(h.Entries))
	} else {
		c = h.Cursor()
	}
	c.Seek(n)
	return c
}

func (h *History) cursorOn(c *schema.Catalog, at int) *Cursor {
	return &Cursor{h, c, ops.NewTx(c, 0), at}
}

// Seek moves to the schema after the first n entries, and returns it. The next move changes that catalog.
func (c *Cursor) Seek(n int) *schema.Catalog {
	for ; c.at > n; c.at-- {
		c.catalog.Undo(c.history.Entries[c.at-1].Changes)
	}
	for ; c.at < n; c.at++ {
		for _, change := range c.history.Entries[c.at].Changes {
			c.catalog.Apply(change)
		}
	}
	return c.catalog
}

// Scope is where the entry at an index looked its names up: its schema, as it stood before it.
func (c *Cursor) Scope(i int) ops.Scope {
	return ops.Scope{Catalog: c.Seek(i), Schema: c.history.Root(c.history.Entries[i].Log)}
}

// Up explains the entry at an index, and leaves the cursor before it. The effect of a raw script has no steps.
func (c *Cursor) Up(i int) (ops.Outcome, error) {
	outcome, err := c.explain(i)
	c.catalog.Undo(outcome.Changes)
	if c.history.Entries[i].EffectOf != 0 {
		outcome.Steps = nil
	}
	return outcome, err
}

// Down returns the steps that take back the entry at an index, and leaves the cursor before it.
func (c *Cursor) Down(i int) ([]ops.Step, error) {
	outcome, err := c.explain(i)
	changes := outcome.Changes
	defer func() { c.catalog.Undo(changes) }()
	switch {
	case err != nil:
		return nil, err
	case outcome.NoInverse != nil:
		return nil, diag.From(outcome.NoInverse).At(c.history.Place(i))
	case c.history.Entries[i].EffectOf != 0:
		return nil, nil
	}
	var steps []ops.Step
	for _, op := range outcome.Inverse {
		back, err := c.tx.Explain(op)
		if err != nil {
			return nil, diag.From(err).At(c.history.Place(i))
		}
		steps, changes = append(steps, back.Steps...), append(changes, back.Changes...)
	}
	return steps, nil
}

// SkipOnlineForms says whether Up and Down may leave out those that no op asks for.
func (c *Cursor) SkipOnlineForms(skip bool) { c.tx.SkipsOnline = skip }

// SetLockWait says how long the online forms go on trying for a lock.
func (c *Cursor) SetLockWait(wait string) { c.tx.LockWait = wait }

// SwapTwins says whether each cast takes the column that the expand of a release has prepared for it.
func (c *Cursor) SwapTwins(swap bool) { c.tx.SwapsTwins = swap }

func (c *Cursor) explain(i int) (ops.Outcome, error) {
	c.Seek(i)
	entry := &c.history.Entries[i]
	if entry.Fault != nil {
		return ops.Outcome{}, c.history.Refusal(i)
	}
	c.tx.Engine = c.history.Logs[entry.Log].Engine
	return c.tx.Explain(entry.Op())
}
