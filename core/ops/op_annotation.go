package ops

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/retrofit/core/schema"
)

// Annotating returns the op that gives an element an annotation, or takes it away if its value is empty.
func Annotating(c *schema.Catalog, e *schema.Element, a schema.Annotation) Op {
	switch a.Kind {
	case schema.SecurityLabel:
		return &SetSecurityLabel{On: e.ID, Provider: a.Key, Label: a.Value}
	case schema.IndexStatistics:
		return &SetIndexStatistics{On: e.ID, Column: numberIn(a.Key), Target: numberIn(a.Value)}
	case schema.ExclusionIndexComment:
		op := Commenting(e, a.Value)
		op.OfIndex = true
		return op
	case schema.Clustered:
		if a.Value == "" {
			return &SetClusterIndex{On: e.Parent}
		}
		return &SetClusterIndex{On: e.Parent, Index: e.ID}
	case schema.PartitionFiring:
		return &SetPartitionTrigger{On: e.ID, Partition: a.Partition, State: cmp.Or(a.Value, c.FiringOn(e, c.Get(a.Partition).Table().PartitionOf))}
	case schema.NotNullNoInherit:
		return &SetNotNullInherit{On: e.ID, Inherit: a.Value == ""}
	case schema.UnvalidatedNotNull:
		return &SetUnvalidatedNotNull{On: e.ID, Name: a.Key, Present: a.Value != ""}
	case schema.NotNullComment:
		return &SetNotNullComment{On: e.ID, Comment: a.Value}
	}
	return &SetExtensionDependency{On: e.ID, Extension: a.Key, Depends: a.Value != ""}
}

func numberIn(text string) Number {
	value, err := strconv.ParseInt(text, 10, 64)
	return Number{Value: value, Given: err == nil}
}

// annotate implements an op that sets one annotation, under a lock on the element's relation.
func (tx *Tx) annotate(id schema.ID, a schema.Annotation, lock Lock) {
	old := a
	old.Value = tx.Get(id).Annotated(a)
	e := tx.edit(id, func(e *schema.Element) { e.Annotate(a) })
	tx.write(func(w *Script) {
		w.stepsUnder(lock, e, w.Annotation(e, a))
		tx.inverse(Annotating(tx.Catalog, e, old))
	})
}

// dropAnnotations removes annotations that PostgreSQL removes by itself, and returns the ops that set them again.
func (tx *Tx) dropAnnotations(id schema.ID, goes func(schema.Annotation) bool) (back []Op) {
	e := tx.Get(id)
	if !slices.ContainsFunc(e.Annotations, goes) {
		return nil
	}
	for _, a := range tx.AnnotationsInForce(e) {
		if goes(a) {
			back = append(back, Annotating(tx.Catalog, e, a))
		}
	}
	tx.edit(id, func(e *schema.Element) { e.RemoveAnnotations(goes) })
	return back
}

func ofKind(kind schema.AnnotationKind) func(schema.Annotation) bool {
	return func(a schema.Annotation) bool { return a.Kind == kind }
}

// SetSecurityLabel is SECURITY LABEL.
type SetSecurityLabel struct {
	On              schema.ID
	Provider, Label string
}

func (*SetSecurityLabel) About() About {
	return About{"SetSecurityLabel", CategoryAccess, "Sets or clears an element's security label. The server must have the provider loaded."}
}

func (*SetSecurityLabel) Rolling() Rolling { return inExpand("") }

func (o *SetSecurityLabel) Slots(s *Slots) {
	const labelled = schema.KindSchema | schema.AnyRelation | schema.KindColumn | schema.KindSequence | schema.AnyType | schema.AnyRoutine | schema.KindVerbatim
	s.Element("on", &o.On, labelled, "what has the label")
	s.Name("provider", &o.Provider, "the label's provider; left out, the only one that the server has").optional()
	s.Text("label", &o.Label, "the label; left out, there is none")
}

func (o *SetSecurityLabel) Run(tx *Tx) error {
	tx.annotate(o.On, schema.Annotation{Kind: schema.SecurityLabel, Key: o.Provider, Value: o.Label}, ShareUpdateExclusive)
	return nil
}

// SetIndexStatistics sets the statistics target of an expression in an index.
type SetIndexStatistics struct {
	On             schema.ID
	Column, Target Number
}

// mostStatistics is the target to which PostgreSQL lowers a greater one.
const mostStatistics = 10000

func (*SetIndexStatistics) About() About {
	return About{"SetIndexStatistics", CategoryIndex, "Sets the statistics target of an expression in an index, and not in the partitions' copies of it."}
}

func (*SetIndexStatistics) Rolling() Rolling { return inExpand("") }

func (o *SetIndexStatistics) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindIndex|schema.KindExclusion, "the index")
	s.Number("column", &o.Column, "the expression's place among the keys, from 1").required()
	s.Number("target", &o.Target, "the target; left out, the default")
}

func (o *SetIndexStatistics) Run(tx *Tx) error {
	e := tx.Get(o.On)
	keys := e.Index().Keys.Outputs
	if at := o.Column.Value - 1; at < 0 || at >= int64(len(keys)) || keys[at].Source != 0 {
		return tx.invalid(e, "has no expression as its key %d", o.Column.Value)
	}
	if o.Target.Value < -1 {
		return tx.invalid(e, "cannot have a statistics target below -1")
	}
	a := schema.Annotation{Kind: schema.IndexStatistics, Key: strconv.FormatInt(o.Column.Value, 10)}
	if o.Target.Given && o.Target.Value >= 0 {
		a.Value = strconv.FormatInt(min(o.Target.Value, mostStatistics), 10)
	}
	tx.annotate(o.On, a, NoLock) // it locks the index alone
	return nil
}

// SetExtensionDependency is DEPENDS ON EXTENSION.
type SetExtensionDependency struct {
	On        schema.ID
	Extension string
	Depends   bool
}

func (*SetExtensionDependency) About() About {
	return About{"SetExtensionDependency", CategorySchema, "Says whether a routine, index, trigger or materialized view is dropped along with an extension."}
}

func (*SetExtensionDependency) Rolling() Rolling { return inExpand("") }

func (o *SetExtensionDependency) Slots(s *Slots) {
	s.Element("on", &o.On, schema.AnyRoutine|schema.KindIndex|schema.KindTrigger|schema.KindMaterializedView, "what depends on the extension")
	s.Name("extension", &o.Extension, "the extension")
	s.Flag("depends", &o.Depends, "whether it depends on it")
}

func (o *SetExtensionDependency) Run(tx *Tx) error {
	a := schema.Annotation{Kind: schema.ExtensionDependency, Key: o.Extension}
	if o.Depends {
		a.Value = schema.IsSet
	}
	lock := AccessExclusive
	if tx.Get(o.On).Kind == schema.KindIndex {
		lock = NoLock // it locks the index alone
	}
	tx.annotate(o.On, a, lock)
	return nil
}

// dependentsOfExtension returns what DEPENDS ON EXTENSION ties to an extension.
func dependentsOfExtension(c *schema.Catalog, extension *schema.Element) (found []*schema.Element) {
	for e := range c.Tree(0) {
		if e.Annotated(schema.Annotation{Kind: schema.ExtensionDependency, Key: extension.Name}) != "" {
			found = append(found, e)
		}
	}
	return found
}

// clusterView is SetClusterIndex on a materialized view, whose mark is on the index.
func (o *SetClusterIndex) clusterView(tx *Tx) {
	back := &SetClusterIndex{On: o.On}
	for _, index := range tx.Children(o.On, schema.KindIndex) {
		if tx.dropAnnotations(index.ID, ofKind(schema.Clustered)) != nil {
			back.Index = index.ID
		}
	}
	mark, index := schema.Annotation{Kind: schema.Clustered}, tx.Get(back.Index)
	if o.Index != 0 {
		mark.Value = schema.IsSet
		index = tx.edit(o.Index, func(e *schema.Element) { e.Annotate(mark) })
	}
	if index != nil {
		tx.write(func(w *Script) { w.stepsUnder(ShareUpdateExclusive, index, w.Annotation(index, mark)) })
	}
	tx.inverse(back)
}

// replaceRoutine also ties a routine to its extensions again, since CREATE OR REPLACE unties it.
func (w *Script) replaceRoutine(e *schema.Element) {
	w.step(nil, "CREATE OR REPLACE "+w.Routine(e))
	for _, a := range w.AnnotationsInForce(e) {
		if a.Kind == schema.ExtensionDependency {
			w.step(nil, w.Annotation(e, a))
		}
	}
}
