package ops

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// castRewrites reports whether PostgreSQL rewrites a table to change a column's type, given the casts in its USING.
func (w *Script) castRewrites(from, to schema.Type) bool {
	if from.Same(to) {
		return false
	}
	if w.isConstrainedDomain(to) {
		return true
	}
	source, target := Underlying(w.Catalog, from), Underlying(w.Catalog, to)
	a, b := source.Parts(), target.Parts()
	// A value of a domain has no length or precision of its own.
	if source != from {
		a.Modifiers = ""
	}
	switch {
	case a.Array || b.Array:
		return !source.SameBase(target) || source != from || target != to || b.Modifiers != "" && a.Modifiers != b.Modifiers
	case !source.SameBase(target):
		relabels := (typing.Rules{Catalog: w.Catalog}).IsRelabeled(typing.Of(source).Bare(), typing.Of(target).Bare())
		return !relabels || b.Modifiers != "" || strings.Count(string(w.explicitCast(from, to)), "::") > 1
	case strings.HasPrefix(b.Base, "time") && b.Modifiers == "6":
		return false
	}
	return convertModifiers(a, b) != Relabels
}

// additionRewrites reports whether PostgreSQL rewrites a table to add a column.
func (w *Script) additionRewrites(column *schema.Column) bool {
	return column.Identity != "" || !column.Generated.IsZero() && !column.Virtual ||
		w.mayBeVolatile(effectiveDefault(w.Catalog, column)) || w.isConstrainedDomain(column.Type)
}

// effectiveDefault is a column's own default, or else that of its domain.
func effectiveDefault(c *schema.Catalog, column *schema.Column) schema.SQL {
	value := column.Default
	for _, domain := range slices.Backward(domainsOf(c, column.Type)) {
		if value.IsZero() {
			value = domain.Column().Default
		}
	}
	return value
}

// mayBeVolatile reports whether an expression may give each row a different value. An unknown function counts as
// volatile.
func (w *Script) mayBeVolatile(sql schema.SQL) bool {
	ts := syntax.Tokenize(sql.Text)
	for i := 0; i < ts.Len(); i++ {
		t := ts.Get(i)
		if t.IsAny("::", "as") {
			i = ts.TypeEnd(i+1) - 1
		}
		if !t.IsName() || !ts.Get(i+1).Is("(") || t.Kind == syntax.WordToken && pgsql.Ident(t.Name()) != t.Name() {
			continue
		}
		at := slices.IndexFunc(sql.Refs, func(ref schema.Ref) bool { return ref.At <= t.At && t.At < ref.At+ref.Len })
		if at < 0 && typing.MayBeVolatile(t.Name()) {
			return true
		}
		if at >= 0 {
			if e := w.Get(sql.Refs[at].Target); e != nil && e.Routine() != nil && isVolatile(e) {
				return true
			}
		}
	}
	return slices.ContainsFunc(sql.Refs, func(ref schema.Ref) bool { return w.runsVolatile(w.Get(ref.Target)) })
}

// runsVolatile reports whether an element is an operator, an aggregate or a cast with a volatile function.
func (w *Script) runsVolatile(e *schema.Element) bool {
	return slices.ContainsFunc(routinesBehind(w.Catalog, e), isVolatile)
}

func isVolatile(routine *schema.Element) bool {
	return !slices.Contains(routine.Routine().Traits, "STABLE") && !isImmutable(routine)
}

func isImmutable(routine *schema.Element) bool {
	return slices.Contains(routine.Routine().Traits, "IMMUTABLE")
}

func (w *Script) isConstrainedDomain(t schema.Type) bool {
	return slices.ContainsFunc(domainsOf(w.Catalog, t), func(domain *schema.Element) bool {
		return domain.Column().NotNull || len(w.Children(domain.ID, schema.KindCheck)) > 0
	})
}
