package drift

import (
	"maps"
	"slices"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// A server and its dumps list no grant to an object's owner. Taking such a grant for revoked would lock the owner out.

// ownsAnything reports whether either side names a role as the owner of something.
func (m *comparison) ownsAnything(role string) bool {
	for _, c := range []*schema.Catalog{m.source.Catalog, m.log.Catalog} {
		for _, home := range c.Children(0, schema.KindSchema) {
			if slices.ContainsFunc(c.Children(home.ID, schema.AnyKind), func(e *schema.Element) bool { return e.Owner == role }) {
				return true
			}
		}
	}
	return false
}

// grantsToCreator reports whether a default privilege of the log's is one that a role gives itself, which a dump omits.
func (m *comparison) grantsToCreator(d schema.DefaultGrant) bool {
	return m.Dumped && d.Everywhere && !d.Revoked && (d.Creator == d.Role || d.Creator == "" && m.ownsAnything(d.Role))
}

// omittedOwners asks about each role that a dump without owners shows no grant to, where the log has some.
func (a *asker) omittedOwners() (openQuestions []*openQuestion) {
	if !a.Dumped || a.AskServer != nil || a.Skip.has(skipGrants) || namesOwners(a.source.Catalog) {
		return nil
	}
	granted := map[string][]*schema.Element{}
	for h := range a.log.Tree(0) {
		s := a.inSource(h.ID)
		if len(h.Grants) == 0 || s == nil || ownerOf(a.log.Catalog, h) != "" || a.leftOut(&a.log, h) {
			continue
		}
		have, _ := a.grantsOf(h, s)
		if h.Kind == schema.KindColumn {
			h = a.log.Get(h.Parent)
		} else if isOwnedSequence(h) {
			h = a.log.Get(a.log.Get(h.Sequence().OwnedBy).Parent)
		}
		for _, g := range have {
			if !slices.Contains(granted[g.Role], h) {
				granted[g.Role] = append(granted[g.Role], h)
			}
		}
	}
	delete(granted, schema.Public)
	for s := range a.source.Tree(0) {
		for _, g := range s.Grants {
			if s.Kind != schema.KindSchema { // the schema is often another role's
				delete(granted, g.Role)
			}
		}
	}
	for _, role := range slices.Sorted(maps.Keys(granted)) {
		if objects := a.lackingGrantsTo(role, granted[role]); len(objects) > 0 {
			openQuestions = append(openQuestions, a.ownership(role, objects))
		}
	}
	return openQuestions
}

func (a *asker) lackingGrantsTo(role string, objects []*schema.Element) []*schema.Element {
	return slices.DeleteFunc(objects, func(h *schema.Element) bool {
		return slices.ContainsFunc(a.inSource(h.ID).Grants, func(g schema.Grant) bool { return g.Role == role })
	})
}

func (a *asker) ownership(role string, objects []*schema.Element) *openQuestion {
	shown := listOf(objects[:min(len(objects), mostChoices)])
	return &openQuestion{
		Question: Question{
			ID: questionID("owner", role), Kind: "owner", Subject: "role " + role, Before: a.shape(&a.log, objects[0]),
			Prompt: "The dump names no owners, and shows no grant to " + role + ". Does that role own " + shown + "?",
		},
		subject: &schema.Element{ID: objects[0].ID.Derive("owner " + role)}, side: &a.log,
		candidates: []*candidate{{
			Choice: Choice{Key: "owner", Label: "Yes: record that", For: []string{"a dump lists no grant to an owner"}, Ops: []string{"SetOwner " + shown}},
			weight: 1, ambiguous: true,
			take: func() {
				for _, h := range objects {
					if a.log.Get(h.ID).Owner == "" {
						a.enact(&ops.SetOwner{On: h.ID, Role: role})
					}
				}
			},
		}},
		fallback: Choice{Key: "revoke", Label: "No: its grants were revoked", Ops: []string{"Revoke " + shown}, Against: []string{"if it does own them, this locks it out"}},
	}
}
