package ingest

import (
	"slices"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/schema"
)

// refuseEnforcedCopy refuses a check that a table enforces and its parent does not. A script would give the table its parent's.
func (im *importer) refuseEnforcedCopy(e *schema.Element, enforced bool) {
	isOff := func(origin *schema.Element) bool { return origin.Check().NotEnforced }
	if enforced && !im.Compared && slices.ContainsFunc(im.Origins(e), isOff) {
		im.fail(diag.Refuse(Unsupported, "%s is enforced and its parent's is not, which cannot be imported", im.Describe(e)).
			WithHint("give the enforced check a name of its own"))
	}
}

// refuseEnforcedCopies is refuseEnforcedCopy for the checks that a table has only from its parents.
func (im *importer) refuseEnforcedCopies(table schema.ID) {
	isOn := func(e *schema.Element) bool { return !e.Check().NotEnforced }
	for _, e := range im.Children(table, schema.KindCheck) {
		if e.Inherited {
			im.refuseEnforcedCopy(e, isOn(e) || slices.ContainsFunc(im.Origins(e), isOn))
		}
	}
}
