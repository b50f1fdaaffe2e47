package drift

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/schema"
)

const (
	// mostChoices limits the candidates shown. Any other can still be given by its name.
	mostChoices = 5
	// tieMargin is the lead that a candidate needs over the next.
	tieMargin = 0.5
)

// openQuestion is a question before its candidates are ranked against those of the others.
type openQuestion struct {
	Question
	subject    *schema.Element
	side       *side
	candidates []*candidate
	// fallback is the choice that carries nothing over.
	fallback Choice
	// fallBack does what the fallback needs done, if anything.
	fallBack func()
	// unlisted finds a candidate that is too unlikely to be listed, by its key.
	unlisted func(key string) *candidate

	// unproven marks a question that is asked though it has no candidate, since its fallback loses values that may be wanted.
	unproven bool

	pick     *candidate
	answered bool
}

// candidate is a choice that keeps an identity or rows.
type candidate struct {
	Choice
	// weight is the evidence; above 0 the candidate is likelier than the fallback. tiebreak only orders the choices, and never makes one certain.
	weight, tiebreak float64
	// becomes are the source's elements that the choice accounts for, and along are the log's besides the subject.
	becomes, along []*schema.Element
	// harmless marks the choice that even AssumeDropAdd takes, since the subject keeps its name.
	harmless bool
	// ambiguous marks a choice that AssumeLikely does not take.
	ambiguous    bool
	take         func()
	openQuestion *openQuestion
}

func (c *candidate) claims() []*schema.Element {
	return slices.Concat(c.becomes, c.along, []*schema.Element{c.openQuestion.subject})
}

// claims maps an element to the choice that has taken it.
type claims map[schema.ID]*candidate

func (taken claims) rival(c *candidate) *candidate {
	for _, e := range c.claims() {
		if other := taken[e.ID]; other != nil && other.openQuestion != c.openQuestion {
			return other
		}
	}
	return nil
}

func (taken claims) grant(c *candidate) {
	c.openQuestion.pick = c
	for _, e := range c.claims() {
		taken[e.ID] = c
	}
}

// decide ranks the candidates of some questions, and acts on each one's answer or else its likeliest choice.
func (a *asker) decide(openQuestions []*openQuestion) {
	taken := claims{}
	for _, r := range openQuestions {
		for _, c := range r.candidates {
			c.openQuestion = r
		}
		a.takeAnswer(r, taken)
	}
	var contenders []*candidate
	wanting := map[schema.ID][]*candidate{}
	for _, r := range openQuestions {
		r.candidates = slices.DeleteFunc(r.candidates, func(c *candidate) bool { return taken.rival(c) != nil })
		for _, c := range r.candidates {
			if !r.answered && c.weight > 0 && (a.answers.Assume != AssumeDropAdd || c.harmless) {
				contenders = append(contenders, c)
				for _, s := range c.becomes {
					wanting[s.ID] = append(wanting[s.ID], c)
				}
			}
		}
	}
	slices.SortStableFunc(contenders, likelier)
	for _, c := range contenders {
		if c.openQuestion.pick == nil && taken.rival(c) == nil {
			taken.grant(c)
		}
	}
	openQuestions = slices.DeleteFunc(openQuestions, func(r *openQuestion) bool {
		return !r.answered && (len(r.candidates) == 0 && !r.unproven || r.pick == nil && taken[r.subject.ID] != nil)
	})
	for _, r := range openQuestions {
		r.Tie = !r.answered && (r.pick != nil && (r.pick.ambiguous || tied(r.pick, taken, wanting)) || r.unproven && a.answers.Assume != AssumeDropAdd)
		a.pose(r, taken)
	}
	for _, r := range openQuestions {
		earlier := a.err
		if r.pick != nil {
			r.pick.take()
		} else if r.fallBack != nil {
			r.fallBack()
		}
		if r.Answer == "" { // nobody has chosen it yet
			a.err = earlier
		}
	}
	if a.stale || len(a.log.freed) > 0 {
		a.stale, a.log.freed, a.source.freed = false, nil, nil
		a.log.index()
		a.source.index()
	}
}

func likelier(a, b *candidate) int { return cmp.Compare(b.weight+b.tiebreak, a.weight+a.tiebreak) }

func (a *asker) takeAnswer(r *openQuestion, taken claims) {
	key, given := a.answers.Given[r.ID]
	r.answered = given
	if !given || key == r.fallback.Key || key == chooseDropAdd {
		return
	}
	matching := slices.DeleteFunc(slices.Clone(r.candidates), func(c *candidate) bool { return c.Key != key && !strings.HasPrefix(c.Key, key+":") })
	if len(matching) == 0 && r.unlisted != nil {
		if c := r.unlisted(key); c != nil {
			c.openQuestion, r.candidates, matching = r, append(r.candidates, c), []*candidate{c}
		}
	}
	switch {
	case len(matching) != 1:
		var keys []string
		for _, c := range r.candidates[:min(len(r.candidates), mostChoices)] {
			keys = append(keys, c.Key)
		}
		a.err = cmp.Or(a.err, error(diag.Refuse(BadAnswer, "%q is not one choice of question %s, about %s", key, r.ID, r.Subject).
			WithHint("the choices are %s", strings.Join(append(keys, r.fallback.Key), ", "))))
	case taken.rival(matching[0]) != nil:
		a.err = cmp.Or(a.err, error(diag.Refuse(BadAnswer, "the answers to %s and %s claim one element", taken.rival(matching[0]).openQuestion.ID, r.ID).
			WithHint("change one of them")))
	default:
		taken.grant(matching[0])
	}
}

// tied reports whether another candidate is as good as the pick, and does not clearly fit another question better.
func tied(pick *candidate, taken claims, wanting map[schema.ID][]*candidate) bool {
	others := slices.Clone(pick.openQuestion.candidates)
	for _, s := range pick.becomes {
		others = append(others, wanting[s.ID]...)
	}
	return slices.ContainsFunc(others, func(c *candidate) bool {
		if c == pick || c.weight <= 0 || c.weight <= pick.weight-tieMargin {
			return false
		}
		return !slices.ContainsFunc(c.claims(), func(e *schema.Element) bool {
			better := taken[e.ID]
			return better != nil && better != pick && better.weight >= c.weight+tieMargin
		})
	})
}

// pose adds a question to the result, with its choices in order.
func (a *asker) pose(r *openQuestion, taken claims) {
	slices.SortStableFunc(r.candidates, likelier)
	var ahead, behind []Choice
	for i, c := range r.candidates {
		if i >= mostChoices && c != r.pick {
			continue
		}
		choice, rival := c.Choice, taken.rival(c)
		choice.After = cmp.Or(choice.After, a.shape(&a.source, c.becomes...))
		choice.Stored = a.stored(c)
		if rival != nil {
			choice.Against = append(slices.Clip(choice.Against), rival.openQuestion.Subject+" is as likely a match for it, or likelier")
		}
		switch {
		case c == r.pick && !r.answered:
			ahead = slices.Insert(ahead, 0, choice)
		case c.weight > 0 && rival == nil:
			ahead = append(ahead, choice)
		default:
			behind = append(behind, choice)
		}
	}
	// What the fallback loses is what the likeliest other choice would keep.
	if others := slices.Concat(ahead, behind); len(others) > 0 && r.fallback.Loses != "" {
		r.fallback.Stored = others[0].Stored
	}
	r.Choices = slices.Concat(ahead, []Choice{r.fallback}, behind)
	if r.Before == "" && r.side == &a.log {
		r.Before = a.shape(r.side, r.subject)
	}
	r.Follows = cmp.Or(a.presumed[r.subject.ID], a.presumed[r.subject.Parent])
	if r.answered || a.answers.Assume != "" && !r.Tie {
		r.Answer = r.fallback.Key
		if r.pick != nil {
			r.Answer = r.pick.Key
		}
	} else {
		a.presume(r)
	}
	a.questions = append(a.questions, r.Question)
}

func (a *asker) presume(r *openQuestion) {
	a.asked[r.subject.ID] = true
	if r.pick != nil {
		a.presumed[r.subject.ID] = r.ID
		for _, e := range r.pick.claims() {
			a.asked[e.ID] = true
		}
	}
}
