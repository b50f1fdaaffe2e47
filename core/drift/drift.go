// Package drift compares a log's catalog with a source's, and appends the ops that make them one.
//
// The two catalogs have ids of their own, so their elements are first paired: by name, and then by the
// answers to questions. What still differs becomes ops, and a second comparison must then be empty.
package drift

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/schema"
)

// The refusals of this package.
const (
	QuestionsOpen diag.Code = "drift-questions-open"
	BadAnswer     diag.Code = "drift-answer-invalid"
	NoWay         diag.Code = "drift-cannot-converge"
)

// Options say what is compared. The zero value compares everything.
type Options struct {
	// Schemas are the only ones compared, if any are named. The others are paired, for references into them.
	Schemas []string
	// LeavesOut names the objects that are not compared; with no name, it is asked about a whole schema.
	LeavesOut func(schema, name string) bool
	// Skip names the kinds that are not compared, and IgnoreRoles the patterns of the roles that are not.
	Skip        Skip
	IgnoreRoles []string
	// Dumped says that the source is pg_dump's or a live catalog, which name roles that hand-written DDL omits.
	Dumped bool
	// Runner, if given, is the role that built the source, which names every owner. It stands for whoever runs a script.
	// NamesRunner says that what it took over from another role was given to it by name.
	Runner      string
	NamesRunner bool
	// ByID pairs the elements that have the same ElementID, asks nothing, and compares owners and comments exactly.
	ByID bool
	// Engine is the older of the two sides' versions of PostgreSQL, if it is known. What that one lacks is not compared.
	Engine int
	// Equivalent holds the spellings that the log has recorded as the same.
	Equivalent map[string]bool
	// AskServer is asked where two spellings cannot be told apart offline.
	AskServer func(Ambiguity) (same, known bool)
	// EffectOf is the raw script that really makes the changes, if one does.
	EffectOf oplog.OpID
}

// Result is what a comparison found.
type Result struct {
	// Questions are in the order to ask them, with those that are answered.
	Questions []Question
	// Differences are those that no question is about.
	Differences []Difference
	// Absent are the kinds that Skip takes, which the log has and the source has none of.
	Absent []string
}

// Open returns the questions that have no answer.
func (r Result) Open() []Question {
	return slices.DeleteFunc(slices.Clone(r.Questions), func(q Question) bool { return q.Answer != "" })
}

// InSync reports whether there is no drift.
func (r Result) InSync() bool {
	return len(r.Differences) == 0 && !slices.ContainsFunc(r.Questions, func(q Question) bool { return q.Answer != chooseSame })
}

// Differences lists what differs between two catalogs, taking a new name for a new element.
func Differences(log, source *schema.Catalog, options Options) []Difference {
	m := newComparison(log, source, options)
	m.match(nil)
	return m.describe(m.survey(), nil)
}

// Compare returns the questions and the differences, and changes nothing.
func Compare(h *history.History, source *schema.Catalog, options Options, answers Answers) (Result, error) {
	result, _, err := newAsker(newComparison(h.Catalog, source, options), answers, h.Author).askAll()
	return result, err
}

// Converge appends the ops that give an author's catalog the source's shape.
// While questions are open it appends none; nor does it when it fails.
func Converge(author *history.Author, source *schema.Catalog, options Options, answers Answers) (Result, error) {
	start := len(author.Added())
	m := newComparison(author.Catalog, source, options)
	result, found, err := newAsker(m, answers, func() *history.Author { return author }).askAll()
	if err == nil && len(result.Open()) == 0 {
		err = converge(author, m, found)
		if err == nil {
			return result, nil
		}
	}
	author.Rewind(start)
	return result, err
}
