package schema

import "slices"

// Walker visits the references in an element or an op. Any callback may be nil.
type Walker struct {
	// ID sees every non-zero ElementID, those inside SQL and types too.
	ID   func(*ID)
	SQL  func(*SQL)
	Type func(*Type)
	// Writes makes the walk copy each slice first, for callbacks that change what they see.
	Writes bool
}

// Remapper returns a walker that replaces every id with the result of to.
func Remapper(to func(ID) ID) *Walker {
	return &Walker{Writes: true, ID: func(id *ID) { *id = to(*id) }}
}

// VisitID visits one id.
func (w *Walker) VisitID(id *ID) {
	if *id != 0 && w.ID != nil {
		w.ID(id)
	}
}

// VisitIDs visits a list of ids.
func (w *Walker) VisitIDs(ids *[]ID) { each(w, ids, w.VisitID) }

// VisitType visits a type and the element behind it.
func (w *Walker) VisitType(t *Type) {
	if w.Type != nil {
		w.Type(t)
	}
	w.VisitID(&t.Element)
}

// VisitSQL visits bound SQL and every id in it.
func (w *Walker) VisitSQL(s *SQL) {
	if s.Text == "" {
		return
	}
	if w.SQL != nil {
		w.SQL(s)
	}
	each(w, &s.Refs, func(r *Ref) { w.VisitID(&r.Target) })
	each(w, &s.Outputs, func(o *Output) {
		w.VisitID(&o.Source)
		w.VisitType(&o.Type)
	})
	w.VisitIDs(&s.Canon.Uses)
}

// VisitParams visits a routine's parameters.
func (w *Walker) VisitParams(params *[]Param) {
	each(w, params, func(p *Param) {
		w.VisitType(&p.Type)
		w.VisitSQL(&p.Default)
	})
}

func each[T any](w *Walker, list *[]T, visit func(*T)) {
	if w.Writes {
		*list = slices.Clone(*list)
	}
	for i := range *list {
		visit(&(*list)[i])
	}
}
