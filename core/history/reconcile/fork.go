package reconcile

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/history/tail"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/project/git"
)

// Op is an op as a person knows it.
type Op struct {
	ID    oplog.OpID `json:"opid"`
	Title string     `json:"title"`
	// Side is the name of its block; it is empty for an op outside the fork.
	Side string     `json:"side,omitempty"`
	Line oplog.Line `json:"-"`

	dryRun tail.DryRun
	entry  int
}

func opAt(dryRun tail.DryRun, entry int, side string) Op {
	return Op{dryRun.Entries[entry].ID, dryRun.Title(entry), side, dryRun.Line(entry), dryRun, entry}
}

// Schema is the name of the log that holds the op.
func (o Op) Schema() string { return o.dryRun.Logs[o.replayed().Log].Name }

// replayed is the op as it ran in the dry run that it was taken from.
func (o Op) replayed() *history.Entry { return &o.dryRun.Entries[o.entry] }

func (o Op) String() string {
	if o.Side == "" {
		return o.Title
	}
	return o.Title + " (" + o.Side + ")"
}

// Decoded is the op itself, or nil if its line cannot be read.
func (o Op) Decoded() ops.Op {
	if o.dryRun.History == nil {
		return nil
	}
	return o.dryRun.Entries[o.entry].Op()
}

// Args gives the op's slots with elements by name.
func (o Op) Args() []ops.Arg {
	if o.Decoded() == nil {
		return nil
	}
	return o.dryRun.Scope().Args(o.Decoded())
}

// Block is one side of a fork.
type Block struct {
	// Name is its branch's where git knows that, and otherwise such as "block 2".
	Name string `json:"name"`
	git.Origin
	Ops   []Op         `json:"ops"`
	Seals []oplog.OpID `json:"seals,omitempty"`
	// Elsewhere are the ops that the block's branch wrote to other schemas' logs, and that change what another block names.
	Elsewhere []Op `json:"-"`
}

// AllOps returns the block's ops, followed by those Elsewhere.
func (b Block) AllOps() []Op { return slices.Concat(b.Ops, b.Elsewhere) }

// Conflict is an op that fails in an order.
type Conflict struct {
	Op      Op        `json:"op"`
	Rule    diag.Code `json:"rule"`
	Message string    `json:"message"`
	// With is the op that it collides with, where one can be named.
	With *Op `json:"with,omitempty"`
	// Twins is set when both make the same element, so that dropping either rebinds its later ops to the other.
	Twins bool `json:"twins,omitempty"`
	// SameAct is set when they differ only in their ids.
	SameAct bool `json:"same_act,omitempty"`
	// Followers are the later ops that fail only because this one does.
	Followers []Op `json:"followers,omitempty"`
}

func (c Conflict) String() string {
	against := ""
	if c.With != nil {
		against = " against " + c.With.String()
	}
	return c.Op.String() + " breaks " + string(c.Rule) + against + ": " + c.Message
}

// Order is the verdict on one of a step's two orders.
type Order struct {
	Bias Bias `json:"bias"`
	// Sides names the blocks in this order.
	Sides     []string   `json:"sides"`
	Conflicts []Conflict `json:"conflicts,omitempty"`
	// Merged are the ops that are given an earlier block's edits, and Clashes the edits that a later block undoes.
	Merged  []Op    `json:"merged,omitempty"`
	Clashes []Clash `json:"clashes,omitempty"`
	// Unseals are the Seals that this order would have to remove.
	Unseals []oplog.OpID `json:"unseals,omitempty"`
	// Barred is set when the order would put unsealed ops ahead of sealed ones.
	Barred bool `json:"barred,omitempty"`
	// DryRun is the replay of the log in this order, and First the entry at which the fork begins.
	DryRun tail.DryRun `json:"-"`
	First  int         `json:"-"`

	blocks []int
	// lines are the whole chain in this order, with the merged ops as they are to be written.
	lines  []oplog.Line
	merges map[blockElement]*definitionMerge
	// revised holds the new payloads of the merged ops that are in other logs.
	revised map[oplog.OpID]string
}

// ReplaysWhole reports whether every op replays in this order.
func (o *Order) ReplaysWhole() bool { return len(o.Conflicts) == 0 }

// Step joins the blocks so far with the next one.
type Step struct {
	Keep Order `json:"keep"`
	Swap Order `json:"swap"`
	// Chosen is the order that the step takes, or where it does not close, the one requested.
	Chosen Bias `json:"chosen"`
	// Unchecked is set after a step that did not close clean: the verdicts then carry that step's faults.
	Unchecked bool `json:"unchecked,omitempty"`
	// Differences are what else the order decides, and the ops that meet other values than they were written for. The order of columns and of enum values is not among them.
	Differences []string `json:"differences,omitempty"`

	// valueOrders are the enums whose values the order puts in another order.
	valueOrders []string
}

// NeedsChoice reports whether the step's order decides whose change stays, so that only a person can choose it.
func (s *Step) NeedsChoice() bool { return len(s.Order(s.Chosen).Clashes)+len(s.Differences) > 0 }

// Order returns the verdict for a bias.
func (s *Step) Order(bias Bias) *Order {
	if bias == Swap {
		return &s.Swap
	}
	return &s.Keep
}

// Fork is one fork, judged.
type Fork struct {
	// Base is the op that the blocks follow. Its id, which is zero at the start of the log, selects the fork.
	Base   Op      `json:"base"`
	Blocks []Block `json:"blocks"`
	// Bias is the one that was requested.
	Bias  Bias   `json:"bias,omitempty"`
	Steps []Step `json:"steps"`
	// Refusal is why the request cannot close the fork, if it cannot.
	Refusal *diag.Refusal `json:"refusal,omitempty"`
	// Advisories go with the order chosen.
	Advisories []diag.Advisory `json:"advisories,omitempty"`
}

// Result is the verdict on the order of all the blocks.
func (f *Fork) Result() *Order {
	last := &f.Steps[len(f.Steps)-1]
	return last.Order(last.Chosen)
}

// ReplaysWhole reports whether every step's chosen order is clean.
func (f *Fork) ReplaysWhole() bool {
	return !slices.ContainsFunc(f.Steps, func(s Step) bool { return !s.Order(s.Chosen).ReplaysWhole() })
}

// NeedsChoice reports whether any step does.
func (f *Fork) NeedsChoice() bool {
	return slices.ContainsFunc(f.Steps, func(s Step) bool { return s.NeedsChoice() })
}

// ResultBias is the bias that gives the order chosen, or NoBias where its steps differ.
func (f *Fork) ResultBias() Bias {
	if f.Bias == NoBias && !slices.ContainsFunc(f.Steps, func(s Step) bool { return s.Chosen != f.Steps[0].Chosen }) {
		return f.Steps[0].Chosen
	}
	return f.Bias
}

// Free lists the ops that are in no conflict of the result.
func (f *Fork) Free() []Op {
	involved := map[oplog.OpID]bool{}
	for _, conflict := range f.Result().Conflicts {
		involved[conflict.Op.ID] = true
		if conflict.With != nil {
			involved[conflict.With.ID] = true
		}
		for _, follower := range conflict.Followers {
			involved[follower.ID] = true
		}
	}
	for _, clash := range f.Result().Clashes {
		for _, op := range append(slices.Clip(clash.Later), clash.Earlier) {
			involved[op.ID] = true
		}
	}
	var free []Op
	for _, block := range f.Blocks {
		free = append(free, block.Ops...)
	}
	return slices.DeleteFunc(free, func(op Op) bool { return involved[op.ID] })
}
