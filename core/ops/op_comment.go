package ops

import "example.com/retrofit/core/schema"

// SetComment sets or clears an element's comment. It is the family SetTableComment, SetColumnComment and so on.
type SetComment struct {
	of      *subject
	On      schema.ID
	Comment string
	// OfIndex puts the comment on the index behind a key, instead of the constraint.
	OfIndex bool
}

// Commenting returns the op that gives an element a comment, or none.
func Commenting(e *schema.Element, comment string) *SetComment {
	op := memberFor[*SetComment](e.Kind)
	op.On, op.Comment = e.ID, comment
	return op
}

func comment(of *subject) func() Op { return func() Op { return &SetComment{of: of} } }

func (o *SetComment) subject() *subject { return o.of }

func (o *SetComment) About() About {
	if o.of == anything {
		return About{"SetComment", CategorySchema, "Sets or clears the comment on an element of any kind."}
	}
	return About{"Set" + o.of.title + "Comment", o.of.category, "Sets or clears the comment on the " + o.of.kinds.String() + "."}
}

func (*SetComment) Rolling() Rolling { return inExpand("") }

func (o *SetComment) Slots(s *Slots) {
	s.Element("on", &o.On, o.of.kinds, "what the comment is about")
	s.Text("comment", &o.Comment, "the comment; left out, there is none")
	if o.of == constraints {
		s.Flag("of_index", &o.OfIndex, "comment on the index behind a key or an exclusion, not on the constraint")
	}
}

func (o *SetComment) Run(tx *Tx) error {
	e := tx.Get(o.On)
	if o.OfIndex && e.Kind == schema.KindExclusion {
		tx.annotate(o.On, schema.Annotation{Kind: schema.ExclusionIndexComment, Value: o.Comment}, NoLock)
		return nil
	}
	if o.OfIndex && e.Key() == nil {
		return tx.invalid(e, "is not a primary key, unique constraint or exclusion constraint")
	}
	back := *o
	e = tx.edit(o.On, func(e *schema.Element) {
		field := &e.Comment
		if o.OfIndex {
			field = &e.Key().IndexComment
		}
		back.Comment, *field = *field, o.Comment
		if home := e.Schema(); home != nil && e.Name == schema.Public {
			if back.Comment == "" && !home.Uncommented {
				back.Comment = schema.StandardComment
			}
			home.Uncommented = o.Comment == ""
			if o.Comment == schema.StandardComment {
				e.Comment = ""
			}
		}
	})
	tx.write(func(w *Script) {
		tx.inverse(&back)
		if o.OfIndex {
			w.step(nil, w.IndexComment(e))
		} else if e.Kind.Is(schema.AnyRelation | schema.KindColumn) {
			w.stepsUnder(ShareUpdateExclusive, e, w.Comment(e))
		} else {
			w.step(nil, w.Comment(e))
		}
	})
	return nil
}
