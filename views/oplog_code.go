package views

import (
	"context"
	"sync/atomic"

	"example.com/retrofit/core"
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/drift"
	"example.com/retrofit/core/schema"
	"example.com/retrofit/views/paint"
	"example.com/retrofit/views/widget"
)

// subject is the living element that the op under the cursor is about, or 0.
func (o *oplogPane) subject() schema.ID {
	if h := o.state.Draft.History(); o.entry() >= 0 && h.Subject(o.entry()) != nil {
		return h.Subject(o.entry()).ID
	}
	return 0
}

// pickUsers asks for an element, starting at the op's own, and lists all that uses it.
func (o *oplogPane) pickUsers() {
	d := o.state.Draft
	o.pickElement("What uses…", len(d.History().Entries), schema.AnyKind, o.subject(), func(e *schema.Element, _ string) {
		Background(o.host, Job{Key: "users", Label: "Looking for its uses", Holds: EveryKey}, func(context.Context) (*widget.Page, error) {
			var page widget.Page
			if !addUsers(&page, d, e.ID, "") {
				page.Add(paint.Plain.Of("No view, routine, model, query or other element names it."))
			}
			return &page, nil
		}, func(page *widget.Page, cancelled error) {
			if cancelled == nil {
				Tell(o.host, "What uses "+d.History().Catalog.Describe(e), page).wide = true
			}
		})
	})
}

// addUsers lists all that names an element, under a heading if one is given. It reports whether there was anything to say.
func addUsers(page *widget.Page, d *core.Draft, id schema.ID, heading string) bool {
	users, err := d.Users(id)
	if heading != "" && len(users) > 0 {
		page.Heading(heading)
	}
	page.EachPage(len(users), func(i int, piece *widget.Page) {
		user := users[i]
		line := paint.Plain.Of("  " + user.Name)
		if user.Line > 0 {
			line = paint.Join(line, paint.Faint.F("  line %d", user.Line))
		}
		if user.Perhaps {
			line = paint.Join(line, paint.Yellow.Of("  perhaps: the name is in a string, dynamic SQL or a JSON key"))
		}
		piece.Add(line)
		if user.Text != "" {
			piece.Clipped(paint.SQL("      " + user.Text))
		}
	})
	if err != nil {
		addRefusal(page, err)
	}
	return len(users) > 0 || err != nil
}

// pickDefinition asks for an element, starting at the op's own or its table, and opens its DDL in the editor.
func (o *oplogPane) pickDefinition() {
	d, first := o.state.Draft, o.subject()
	if e := d.History().Catalog.Get(first); e != nil && !e.Kind.Is(core.Editable) {
		first = e.Parent
	}
	o.pickElement("Edit as DDL", len(d.History().Entries), core.Editable, first, func(e *schema.Element, _ string) {
		Background(o.host, Job{Key: "definition", Label: "Opening the editor", Holds: EveryKey}, func(context.Context) (core.Definition, error) {
			return d.Definition(e.ID.String())
		}, func(definition core.Definition, err error) {
			if err != nil {
				Refuse(o.host, "It cannot be edited", err)
				return
			}
			o.editDefinition(definition, definition.DDL)
		})
	})
}

func (o *oplogPane) editDefinition(definition core.Definition, start string) {
	o.host.Edit(start, func(edited string) {
		if edited == definition.DDL {
			o.host.Say(paint.Plain.Of("Nothing was changed."))
			return
		}
		o.redefine(definition, edited, map[string]string{})
	})
}

// redefine puts an edited definition into the draft. It asks each question that the edit raises, and then tries again.
func (o *oplogPane) redefine(definition core.Definition, edited string, answers map[string]string) {
	var open atomic.Pointer[drift.Question]
	decision := drafting("Edit "+definition.Name, func(ctx context.Context, d *core.Draft) (*core.Draft, error) {
		next, result, err := d.Redefine(ctx, definition, "buffer", edited, drift.Answers{Given: answers})
		if diag.Is(err, drift.QuestionsOpen) {
			open.Store(&result.Open()[0])
		}
		return next, err
	})
	decision.Refused = func(err error) {
		if q := open.Load(); q != nil {
			o.askAbout(q, func(choice string) {
				answers[q.ID] = choice
				o.redefine(definition, edited, answers)
			})
			return
		}
		var page widget.Page
		addRefusal(&page, err)
		Ask(o.host, decision.Label, &page, "edit again", func() { o.editDefinition(definition, edited) })
	}
	o.host.Decide(decision)
}

func (o *oplogPane) askAbout(q *drift.Question, answer func(choice string)) {
	rows := make([]widget.Row, len(q.Choices))
	for i, choice := range q.Choices {
		rows[i].Text = paint.Plain.Of(choice.Label)
		if choice.Loses != "" {
			rows[i].Note = paint.Red.Of("!! loses " + choice.Loses)
		} else if choice.Keeps != "" {
			rows[i].Note = paint.Faint.Of("keeps " + choice.Keeps)
		}
	}
	Pick(o.host, q.Prompt, Named(rows, func(i int) { answer(q.Choices[i].Key) }))
}

// rewriteCode repairs the routines, and then the queries, that still have names which renames took away.
func (o *oplogPane) rewriteCode() {
	o.host.Decide(drafting("Rewrite the routines and queries for the new names", func(_ context.Context, d *core.Draft) (*core.Draft, error) {
		return d.RewriteCode()
	}))
}
