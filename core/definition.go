package core

import (
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/data"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ingest"
	"example.com/retrofit/core/ingest/source"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// BadEdit refuses an edited definition that is not only about its element.
const BadEdit diag.Code = "edit-invalid"

// Editable are the kinds of element whose DDL can be edited.
const Editable = schema.AnyRoutine | schema.AnyRelation | schema.KindPolicy | schema.KindTrigger

// Definition is the DDL of one element, to edit.
type Definition struct {
	// Name is as retrofit edit takes it.
	Name, DDL string

	id schema.ID
}

// Definition returns the DDL of a routine, view, table, policy or trigger.
func (d *Draft) Definition(name string) (Definition, error) {
	if _, err := d.ValidHistory(); err != nil {
		return Definition{}, err
	}
	scope, err := d.Scope()
	if err != nil {
		return Definition{}, err
	}
	e, err := scope.Resolve(name, Editable)
	if err != nil {
		return Definition{}, err
	}
	return Definition{scope.Format(e.ID), definitionDDL(scope.Catalog, e), e.ID}, nil
}

// EditableNames lists what Definition takes, for completion.
func (d *Draft) EditableNames() []string {
	scope, err := d.Scope()
	if err != nil {
		return nil
	}
	return scope.Candidates(0, Editable)
}

func definitionDDL(c *schema.Catalog, e *schema.Element) string {
	if !e.Kind.Is(schema.KindPolicy | schema.KindTrigger) {
		return emit.Element(c, e)
	}
	var out strings.Builder
	for _, unit := range (ddl.Writer{Catalog: c}).Plan(ddl.Request{Elements: []*schema.Element{e}}) {
		for _, sql := range unit.Create {
			out.WriteString(string(sql) + ";\n")
		}
	}
	return out.String()
}

// Redefine appends the ops that give an element its edited DDL, and brings routines along with what that renames.
// Where the edit can be read in two ways it refuses, and the result has drift's questions. file names the text in messages.
func (d *Draft) Redefine(ctx context.Context, was Definition, file, edited string, answers drift.Answers) (*Draft, drift.Result, error) {
	answers.Given = maps.Clone(answers.Given)
	command := []string{"edit", was.Name, "--sql", edited}
	for _, id := range slices.Sorted(maps.Keys(answers.Given)) {
		command = append(command, "--answer", id+"="+answers.Given[id])
	}
	if answers.Assume != "" {
		command = append(command, "--assume", string(answers.Assume))
	}
	// The decision may be made again later, on another goroutine; only the first result is wanted.
	results := make(chan drift.Result, 1)
	next, err := d.Decide(Decision{Command: command, Apply: func(e *Edit) error {
		before := e.History()
		if now := before.Catalog.Get(was.id); now == nil || definitionDDL(before.Catalog, now) != was.DDL {
			return diag.Refuse(BufferStale, "%s changed in the oplog while it was being edited", was.Name).WithHint("run retrofit edit again")
		}
		wanted, options, err := e.redefined(context.WithoutCancel(ctx), was.id, source.Source{Name: file, Text: edited})
		if err != nil {
			return err
		}
		return e.Append(func(author *history.Author) error {
			result, err := drift.Converge(author, wanted, options, answers)
			select {
			case results <- result:
			default:
			}
			if err != nil {
				return err
			}
			if err := result.Refusal(); err != nil {
				return err
			}
			e.Advise(append(losses(result), result.Warnings()...)...)
			return e.followRenames(before, author)
		})
	}})
	var result drift.Result
	if len(results) > 0 {
		result = <-results
	}
	return next, result, err
}

// redefined returns the head with one element made from other DDL. What depends on that element
// still refers to the old one there, so the options leave it out of the comparison.
func (d *Draft) redefined(ctx context.Context, id schema.ID, edited source.Source) (*schema.Catalog, drift.Options, error) {
	options, err := d.SelectAll().DriftOptions(nil)
	if err != nil {
		return nil, options, err
	}
	if syntax.Tokenize(edited.Text).Len() == 0 {
		return nil, options, diag.Refuse(BadEdit, "the edited text has no statement").WithHint("to drop the element, use retrofit op add")
	}
	h := d.History()
	c, author := h.Catalog, h.Author()
	parts := slices.AppendSeq([]*schema.Element{c.Get(id)}, c.Tree(id))
	for _, column := range c.Columns(id) {
		parts = append(parts, c.Dependents(column.ID, schema.KindSequence)...)
	}
	nameOf := func(c *schema.Catalog, e *schema.Element) [2]string {
		top := c.Last(topLevelOf(c, []schema.Change{{After: e}})[0])
		return [2]string{c.SchemaOf(top.ID).Name, top.Name}
	}
	dependents := map[[2]string]bool{}
	for _, part := range slices.Backward(parts) {
		for _, dependent := range c.Dependents(part.ID, schema.AnyKind) {
			dependents[nameOf(c, dependent)] = true
		}
		author.Catalog.Delete(part.ID)
	}
	delete(dependents, nameOf(c, c.Get(id)))
	options.LeavesOut = func(home, name string) bool { return dependents[[2]string{home, name}] }

	reading := ingest.Options{Home: c.SchemaOf(id).Name, Engine: d.engine(), Compared: true, SetAside: func([]data.Statement) error {
		return diag.Refuse(BadEdit, "the edited text changes rows").WithHint("leave that statement out, and record it with retrofit data capture")
	}}
	if err := d.addPlatformAndPrelude(&reading); err != nil {
		return nil, options, err
	}
	author.Engine = d.engine()
	if e := c.Get(id); e.Routine() != nil {
		dryRun := h.Author()
		dryRun.Engine = author.Engine
		dryRun.Catalog.Delete(id)
		edited = followSignature(ctx, dryRun, ddl.Writer{Catalog: c}.Target(e), edited, reading)
	}
	if _, err := ingest.Import(ctx, author, []source.Source{edited}, reading); err != nil {
		return nil, options, err
	}
	for _, entry := range author.Added() {
		for _, change := range entry.Changes {
			if name := nameOf(author.Catalog, change.Element()); dependents[name] {
				return nil, options, diag.Refuse(BadEdit, "the edited text also changes %s, which depends on %s", name[1], c.Path(id)).WithHint("edit that one by itself")
			}
		}
	}
	return author.Catalog, options, nil
}
