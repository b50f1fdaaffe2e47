package drift

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// Question is a difference that can be read in more than one way.
type Question struct {
	// ID follows from the question's kind and from names, so it is the same on every run and every clone.
	ID string `json:"id"`
	// Kind is "rename", "extract", "copy", "partition", "key", "reference", "owner" or "spelling". A table that is gone is a "rename",
	// whose choices may also be to join, merge or extract it.
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	Prompt  string `json:"prompt"`
	// Before is the subject as the log has it.
	Before string `json:"before"`
	// Choices come likeliest first.
	Choices []Choice `json:"choices"`
	// Answer is the Key of the choice taken, or empty.
	Answer string `json:"answer,omitempty"`
	// Tie says that the evidence does not single the first choice out.
	Tie bool `json:"tie,omitempty"`
	// Follows is an open question whose first choice this one takes for granted.
	Follows string `json:"follows,omitempty"`
}

// Choice is one answer to a question.
type Choice struct {
	// Key is a verb such as drop-add, or a verb and a name such as rename:email.
	Key   string `json:"key"`
	Label string `json:"label"`
	// After is what the subject becomes, as the source has it.
	After   string   `json:"after,omitempty"`
	For     []string `json:"for,omitempty"`
	Against []string `json:"against,omitempty"`
	// Ops name the ops that the choice stands for. Others may follow from them.
	Ops   []string `json:"ops"`
	Keeps string   `json:"keeps,omitempty"`
	Loses string   `json:"loses,omitempty"`
	// Stored is where the source has the rows or values that the choice keeps or loses, and Count how many a live one has.
	Stored []Stored `json:"-"`
	Count  *Count   `json:"count,omitempty"`
}

// Assumption answers the questions that have no answer of their own.
type Assumption string

// The assumptions.
const (
	// AssumeDropAdd takes a new name for a new element.
	AssumeDropAdd Assumption = "drop-add"
	// AssumeLikely takes each question's first choice, unless there is a tie.
	AssumeLikely Assumption = "likely"
)

// Answers are what a user has said.
type Answers struct {
	// Given maps a question's ID to a choice's Key, or to its verb where only one choice has that.
	Given  map[string]string
	Assume Assumption
	// Strict refuses an answer to a question that is not asked.
	Strict bool
}

const (
	chooseDropAdd = "drop-add"
	chooseSame    = "same"
)

func questionID(kind string, names ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return kind + "-" + hex.EncodeToString(sum[:4])
}

// Refusal says that questions are open, or is nil.
func (r Result) Refusal() error {
	open := r.Open()
	if len(open) == 0 {
		return nil
	}
	q, why := open[0], ""
	if q.Tie {
		why = ", where the evidence is tied or unclear"
	}
	refusal := diag.Refuse(QuestionsOpen, "%s open, and nothing was written; the first is about %s%s", text.Count(len(open), "question"), q.Subject, why)
	if q.Tie {
		return refusal.WithHint("answer with --answer %s or another of its choices, or for all with --assume drop-add"+OpenInPane, text.Command(q.ID+"="+q.Choices[0].Key))
	}
	return refusal.WithHint("answer with --answer %s, or for all with --assume likely or --assume drop-add"+OpenInPane, text.Command(q.ID+"="+q.Choices[0].Key))
}

// OpenInPane ends the hint of a refusal for open questions.
const OpenInPane = ", or open them with -i"
