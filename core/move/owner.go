package move

import (
	"fmt"

	"example.com/retrofit/core/diag"
	"example.com/retrofit/core/model"
)

// claim reports whether the target may build a model under its name.
func (d *decider) claim(m *model.Model) bool {
	l, name := d.lineages[m], m.In(d.target)
	owner := d.state.OtherOwner(name)
	switch {
	case owner == "":
	case d.TakeOver[m]:
		l.TakenFrom = d.state.Records[name].Target
		l.Advisories = append(l.Advisories, diag.Note(OtherTarget, "%s takes %s over from the target %s", d.target.Name, name, owner))
	default:
		l.Blocked = d.refuseOtherTarget(m, name, owner).At(m.Place("schema"))
	}
	return l.Blocked == nil
}

func (d *decider) refuseOtherTarget(m *model.Model, name model.Name, owner string) *diag.Refusal {
	apart := fmt.Sprintf("add schemas = { %s = %q } under [targets.%s]", name.Schema, d.target.Name+"_"+name.Schema, d.target.Name)
	if name.Schema == d.target.Schema {
		apart = fmt.Sprintf("give [targets.%s] a schema of its own, and a schemas mapping for those that headers name", d.target.Name)
	}
	return diag.Refuse(OtherTarget, "%s belongs to the target %s, which built it, and this is %s", name, owner, d.target.Name).
		WithHint("to keep the targets apart, %s; or take it over with --take-over %s", apart, m.Name)
}
