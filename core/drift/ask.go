package drift

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// asker uses questions to pair the elements whose names do not match. An open question is taken at its first choice,
// so that those which follow from it can be asked in the same round.
type asker struct {
	*comparison
	answers Answers
	// author is called once an answer needs an op before the pairing can go on.
	author    func() *history.Author
	questions []Question
	// asked holds the elements, of both sides, that an open question or a chosen data move accounts for.
	asked map[schema.ID]bool
	// presumed maps a log's element to the open question on whose first choice it is paired.
	presumed map[schema.ID]string
	shapes   map[*schema.Element]string
	// mayBeDetached are the source's new tables that have the columns of a partition that is gone.
	mayBeDetached []*schema.Element
	// stale says that ops have changed the log's catalog since it was indexed.
	stale bool
	err   error
}

func newAsker(m *comparison, answers Answers, author func() *history.Author) *asker {
	return &asker{
		comparison: m, answers: answers, asked: map[schema.ID]bool{}, presumed: map[schema.ID]string{}, shapes: map[*schema.Element]string{},
		author: sync.OnceValue(func() *history.Author {
			a := author()
			m.log.Catalog = a.Catalog
			return a
		}),
	}
}

func (a *asker) askAll() (Result, findings, error) {
	a.match(a.ask)
	if !a.ByID {
		a.decide(a.omittedOwners())
	}
	a.equivalences.onAmbiguity = a.askEquivalence
	found := a.survey()
	a.equivalences.onAmbiguity = nil
	result := Result{a.questions, a.describe(found, a.asked), a.absentKinds(found)}
	if a.answers.Strict && a.err == nil {
		a.err = a.strayAnswer()
	}
	return result, found, a.err
}

func (a *asker) ask(kinds schema.Kind) {
	switch {
	case a.ByID, kinds.Is(constraintsAndIndexes | schema.KindVerbatim):
	case kinds == schema.KindTable:
		a.askTables()
	case kinds == members:
		a.decide(a.renames(kinds))
		a.decide(a.displacements())
		a.askFamilies()
	default:
		a.decide(a.renames(kinds &^ schema.KindExtension))
	}
}

func (a *asker) strayAnswer() error {
	var ids []string
	for _, q := range a.questions {
		ids = append(ids, q.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(a.answers.Given)) {
		if !slices.Contains(ids, id) {
			return diag.Refuse(BadAnswer, "no question %s is asked, given the other answers", id).
				WithHint("%s", text.Suggest(id, ids, "the same command with --check and no --answer lists the questions"))
		}
	}
	return nil
}

func (a *asker) shape(side *side, elements ...*schema.Element) string {
	var all []string
	for _, e := range elements {
		if e.Kind.Is(members) {
			e = side.Last(e.Parent)
		}
		if _, known := a.shapes[e]; !known {
			a.shapes[e] = emit.Element(side.Catalog, e)
		}
		all = append(all, a.shapes[e])
	}
	return strings.Join(all, "\n")
}

// idOf names a question about an element.
func idOf(kind string, c *schema.Catalog, e *schema.Element, more ...string) string {
	return questionID(kind, append([]string{e.Kind.String(), ops.Scope{Catalog: c}.Format(e.ID)}, more...)...)
}

// askEquivalence asks about two spellings that nothing else could resolve.
func (a *asker) askEquivalence(h *schema.Element, f *finding) {
	if a.leftOut(&a.log, h) {
		return
	}
	original := a.log.original(h)
	id, subject := idOf("spelling", a.log.Catalog, original, oneLine(f.Source)), a.log.Describe(original)
	if at := slices.IndexFunc(a.questions, func(q Question) bool { return q.ID == id }); at >= 0 {
		if a.questions[at].Answer == chooseSame {
			f.verdict = schema.Alike
		}
		return
	}
	a.decide([]*openQuestion{{
		Question: Question{ID: id, Kind: "spelling", Subject: subject, Before: f.Log, Prompt: "Are these two spellings of " + subject + " the same?"},
		subject:  original, side: &a.log,
		fallback: Choice{Key: "different", Label: "They differ: take the source's", After: f.Source, Ops: []string{"the ops that change " + subject}},
		candidates: []*candidate{{
			Choice: Choice{
				Key: chooseSame, Label: "They are the same: remember that", After: f.Source, Ops: []string{"MarkEquivalent " + a.log.PathOf(original)},
				For: []string{"they differ only where PostgreSQL may add or drop a cast"}, Against: []string{"only a server can tell; drift from a URL asks it"},
			},
			take: func() {
				f.verdict = schema.Alike
				a.enact(&ops.MarkEquivalent{On: original.ID, Spelling: f.Source, Forms: f.forms})
			},
		}},
	}})
}
