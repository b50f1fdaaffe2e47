package ops

import (
	"cmp"
	"slices"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

var policyCommands = []string{"all", "select", "insert", "update", "delete"}

func policySlots(s *Slots, def *schema.Policy, on *schema.ID) {
	s.Choice("command", &def.Command, policyCommands, "the statements that it governs")
	s.Flag("restrictive", &def.Restrictive, "rows must pass it as well as another policy")
	s.Names("roles", &def.Roles, "the roles that it governs (default: all)")
	s.SQL("using", &def.Using, pgsql.PolicyExpr, on, "the rows that may be seen")
	s.SQL("check", &def.Check, pgsql.PolicyExpr, on, "the rows that may be written")
}

// normalizePolicy checks a new version of a policy and gives its defaults one standard form.
func (tx *Tx) normalizePolicy(e *schema.Element) error {
	p := e.Policy()
	if p.Command == "all" {
		p.Command = ""
	}
	if slices.Contains(p.Roles, schema.Public) {
		p.Roles = nil
	}
	if p.Command == "insert" && !p.Using.IsZero() || (p.Command == "select" || p.Command == "delete") && !p.Check.IsZero() {
		return tx.invalid(e, "is for %s, which takes only the other of using= and check=", p.Command)
	}
	return nil
}

// CreatePolicy makes a row-level security policy.
type CreatePolicy struct {
	Birth
	Def schema.Policy
}

func (*CreatePolicy) About() About {
	return About{"CreatePolicy", CategoryPolicy, "Makes a row-level security policy. SetRowLevelSecurity puts it in force."}
}

func (*CreatePolicy) Rolling() Rolling {
	return inExpand("A restrictive one, and any on a table whose other access rules change, waits for contract.")
}

func (o *CreatePolicy) rollingIn(_ *Release) Rolling {
	if o.Def.Restrictive {
		return atSwitch("")
	}
	return o.Rolling()
}

func (o *CreatePolicy) Slots(s *Slots) {
	o.inside(s, schema.KindTable)
	policySlots(s, &o.Def, &o.In)
}

func (o *CreatePolicy) Run(tx *Tx) error {
	e := o.element(schema.KindPolicy, &o.Def)
	return cmp.Or(tx.normalizePolicy(e), tx.createAlone(e))
}

// ReplacePolicy gives a policy a whole new definition.
type ReplacePolicy struct {
	On  schema.ID
	Def schema.Policy
}

func (*ReplacePolicy) About() About {
	return About{"ReplacePolicy", CategoryPolicy, "Gives a policy a whole new definition."}
}

func (*ReplacePolicy) Rolling() Rolling { return atSwitch("") }

func (o *ReplacePolicy) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindPolicy, "the policy")
	policySlots(s, &o.Def, &o.On)
}

func (o *ReplacePolicy) Run(tx *Tx) error {
	old := tx.Get(o.On)
	e := old.Clone()
	*e.Policy() = o.Def
	if err := tx.normalizePolicy(e); err != nil {
		return err
	}
	was, now := old.Policy(), e.Policy()
	tx.inverse(&ReplacePolicy{o.On, *was})
	// ALTER POLICY can neither change the command nor take an expression away.
	if was.Command != now.Command || was.Restrictive != now.Restrictive ||
		now.Using.IsZero() && !was.Using.IsZero() || now.Check.IsZero() && !was.Check.IsZero() {
		return tx.rebuilding([]*schema.Element{old}, func() error {
			tx.put(e)
			return nil
		})
	}
	tx.put(e)
	tx.write(func(w *Script) { w.alterPolicy(e, was) })
	return nil
}

// alterPolicy writes only the clauses that change, since the database may have narrowed the others.
func (w *Script) alterPolicy(e *schema.Element, was *schema.Policy) {
	now := e.Policy()
	differs := func(a, b schema.SQL) bool { return !a.Same(b) || w.F("%v", a) != w.F("%v", b) }
	var changed schema.Policy
	if differs(was.Using, now.Using) {
		changed.Using = now.Using
	}
	if differs(was.Check, now.Check) {
		changed.Check = now.Check
	}
	if clauses := w.If(!slices.Equal(was.Roles, now.Roles), " TO %v", w.Roles(now.Roles)) + w.PolicyExprs(&changed); clauses != "" {
		w.step(e, w.Alter(e.ID)+clauses)
	}
}
