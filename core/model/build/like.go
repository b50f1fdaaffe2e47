package build

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/model"
)

// like is the relation whose indexes, grants and policies a new one gets, if any.
func (b *builder) like() model.Name {
	l := b.step.lineage
	if l.Copies() {
		return b.step.Relation
	}
	return cmp.Or(l.StoredIn, l.Like)
}

// namesInLike maps each column to its name in that relation, where they differ.
func (b *builder) namesInLike() map[string]string {
	names, like := reversed(b.step.fit.renamed), b.plan.targetState.Records[b.step.lineage.Like]
	if like == nil {
		return names
	}
	for i, column := range b.record.Columns { // the same logic gives them in the same order
		if i < len(like.Columns) && like.Columns[i].Lineage == column.Lineage && like.Columns[i].Name != column.Name {
			names[column.Name] = like.Columns[i].Name
		}
	}
	return names
}

// prerequisites lists, for each model, those that are built before it: what it needs, and the new models
// that start like its relation, unless these come after it anyway.
func (p *Plan) prerequisites() map[*model.Model][]*model.Model {
	before := map[*model.Model][]*model.Model{}
	for _, m := range p.set.Models {
		before[m] = slices.Clip(m.Needs)
	}
	for _, step := range p.Steps {
		successor := p.models[step.lineage.Like]
		if successor != nil && !comesAfter(step.model, successor, before, map[*model.Model]bool{}) {
			before[successor] = append(before[successor], step.model)
		}
	}
	return before
}

func comesAfter(m, other *model.Model, before map[*model.Model][]*model.Model, seen map[*model.Model]bool) bool {
	if seen[m] {
		return false
	}
	seen[m] = true
	return m == other || slices.ContainsFunc(before[m], func(earlier *model.Model) bool { return comesAfter(earlier, other, before, seen) })
}
