package drift

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// detailLimit is the length beyond which a difference is named and not shown.
const detailLimit = 160

type formatter func(w ddl.Writer, e *schema.Element) any

// aspects gives each aspect its label, and the function that shows an element's value for it.
var aspects = []struct {
	aspect
	word string
	show formatter
}{
	{inName, "name", func(_ ddl.Writer, e *schema.Element) any { return e.Name }},
	{inSchema, "schema", showSchema},
	{inDefinition, "definition", showDefinition},
	{inType, "type", func(w ddl.Writer, e *schema.Element) any { return w.ColumnType(e.Column()) }},
	{inNotNull, "not null", func(_ ddl.Writer, e *schema.Element) any {
		return cmp.Or(e.Column().NotNullName, fmt.Sprint(e.Column().NotNull))
	}},
	{inDefault, "default", func(w ddl.Writer, e *schema.Element) any { return w.F("%v", e.Column().Default) }},
	{inGenerated, "generated as", func(w ddl.Writer, e *schema.Element) any { return w.F("%v", e.Column().Generated) }},
	{inIdentity, "identity", func(_ ddl.Writer, e *schema.Element) any { return e.Column().Identity }},
	{inValueOrder, "order", func(w ddl.Writer, e *schema.Element) any { return w.F("%v", e.Enum().Values) }},
	{inPartitionKey, "partition key", func(w ddl.Writer, e *schema.Element) any { return w.F("%v", e.Table().PartitionBy) }},
	{inParents, "parent", func(w ddl.Writer, e *schema.Element) any { return w.F("%v %v", e.Table().Parents(), e.Table().Bound) }},
	{inAttachment, "attached to", func(w ddl.Writer, e *schema.Element) any { return nameOf(w, e.AttachedTo) }},
	{inUnlogged, "unlogged", func(_ ddl.Writer, e *schema.Element) any {
		return e.Table() != nil && e.Table().Unlogged || e.Sequence() != nil && e.Sequence().Unlogged
	}},
	{inOptions, "options", showOptions},
	{inStorage, "storage", func(_ ddl.Writer, e *schema.Element) any { return e.Storage().Method + " " + tablespace(e.Storage()) }},
	{inRowSecurity, "row security", func(w ddl.Writer, e *schema.Element) any {
		return w.If(e.Table().RowSecurity, "enabled ") + w.If(e.Table().ForceRowSecurity, "forced")
	}},
	{inReplicaIdentity, "replica identity", func(w ddl.Writer, e *schema.Element) any {
		return cmp.Or(nameOf(w, e.Table().ReplicaIndex), e.Table().ReplicaIdentity, "default")
	}},
	{inCluster, "clustered on", func(w ddl.Writer, e *schema.Element) any { return nameOf(w, e.Table().ClusterIndex) }},
	{inFlags, "flags", func(w ddl.Writer, e *schema.Element) any {
		f := flagsOf(e)
		return w.Deferral(f.Deferral) + w.If(f.NotValid, " NOT VALID") + w.If(f.NotEnforced, " NOT ENFORCED") + w.If(f.noInherit, " NO INHERIT")
	}},
	{inFiring, "firing", func(_ ddl.Writer, e *schema.Element) any { return cmp.Or(e.Trigger().Firing, "enabled") }},
	{inCounting, "settings", func(w ddl.Writer, e *schema.Element) any {
		usual := schema.DefaultSequence(e.Sequence().Type, 1)
		return ddl.Text(usual.Type) + ddl.SequenceChanges(&usual, e.Sequence())
	}},
	{inOwningColumn, "owned by", func(w ddl.Writer, e *schema.Element) any { return nameOf(w, e.Sequence().OwnedBy) }},
	{inVersion, "version", func(_ ddl.Writer, e *schema.Element) any { return e.Extension().Version }},
	{inComment, "comment", showComment},
	{inAnnotations, "properties", showAnnotations},
	{inOwner, "owner", func(_ ddl.Writer, e *schema.Element) any { return e.Owner }},
	{inGrants, "grants", func(_ ddl.Writer, e *schema.Element) any { return showGrants(e.Grants) }},
	{inDefaultGrants, "default privileges", func(w ddl.Writer, e *schema.Element) any {
		return ddl.List(e.Schema().DefaultGrants, func(d schema.DefaultGrant) ddl.Text {
			return w.If(d.Revoked, "no ") + ddl.Text(d.Privilege+" on "+d.Objects+" to "+d.Role)
		})
	}},
}

// details words each aspect as "type integer → bigint", from the log to the source.
func (m *comparison) details(h, s *schema.Element, in aspect) []string {
	if in.has(inGrants) && m.source.Platform() != "" { // its own grants would hide the difference
		ours, theirs := *h, *s
		ours.Grants, theirs.Grants = m.grantsOf(h, s)
		h, s = &ours, &theirs
	}
	var details []string
	for _, a := range aspects {
		if !in.has(a.aspect) {
			continue
		}
		show := func(side *side, e *schema.Element) string {
			return cmp.Or(oneLine(fmt.Sprint(a.show(ddl.Writer{Catalog: side.Catalog}, e))), "none")
		}
		if ours, theirs := show(&m.log, h), show(&m.source, s); ours != theirs && len(ours)+len(theirs) <= detailLimit {
			details = append(details, a.word+" "+ours+" → "+theirs)
		} else {
			details = append(details, a.word)
		}
	}
	return details
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func nameOf(w ddl.Writer, id schema.ID) string {
	if id == 0 {
		return ""
	}
	return w.Path(id)
}

func showSchema(w ddl.Writer, e *schema.Element) any {
	if e.Kind == schema.KindExtension {
		return w.ExtensionHome(e)
	}
	return w.SchemaOf(e.ID).Name
}

func showDefinition(w ddl.Writer, e *schema.Element) any {
	switch {
	case e.Kind.Is(schema.AnyConstraint):
		return strings.TrimPrefix(string(w.Constraint(e)), string(w.F("CONSTRAINT %v ", e)))
	case e.Kind == schema.KindIndex:
		_, after, _ := strings.Cut(string(w.Index(e, ddl.IndexStyle{})), string(w.F(" ON %v", e.Parent)))
		return string(w.If(e.Index().Unique, "UNIQUE")) + after
	case e.Kind.Is(schema.AnyView):
		return w.F("%v", e.View().Query)
	}
	return ""
}

func showOptions(_ ddl.Writer, e *schema.Element) any {
	return ddl.List(optionsOf(e), func(o schema.Option) ddl.Text { return ddl.Text(o.Name + "=" + o.Value) })
}

func optionsOf(e *schema.Element) schema.Options {
	if column := e.Column(); column != nil {
		return column.Settings
	}
	return e.Storage().Options
}

func showComment(w ddl.Writer, e *schema.Element) any {
	return w.If(e.Comment != "", "%v", ddl.Literal(e.Comment))
}

func showGrants(grants []schema.Grant) string {
	var words []string
	for i, g := range grants {
		word := g.Privilege
		if g.Grantable {
			word += "*"
		}
		if i+1 == len(grants) || grants[i+1].Role != g.Role {
			word += " to " + g.Role
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}
