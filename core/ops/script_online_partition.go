package ops

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// When a partition arrives, PostgreSQL reads it and the default partition under a lock. It skips a table whose validated
// checks imply what it would test, and takes over matching indexes and foreign keys. So online, all of those come first.

// provableValues is the longest list that PostgreSQL takes apart for a proof.
const provableValues = 100

// arrival is a table that becomes a partition. The catalog has it as one already.
type arrival struct {
	partition *schema.Element
	// hasRows is false for a table that is created.
	hasRows bool
	// created are the indexes that it and its own partitions gain, and foreignKeys those that it gains from its ancestors.
	created, foreignKeys []*schema.Element
}

// offerArrival gives the steps that create or attach a partition their online form, or else the reason why they have none.
func (w *Script) offerArrival(steps []*Step, a arrival) {
	if w.skipsOnline {
		return
	}
	first, other := steps[0], w.DefaultPartition(a.partition.Table().PartitionOf)
	if other != nil && other.ID == a.partition.ID {
		other = nil
	}
	first.WhyBlocking = cmp.Or(w.whyUnprovable(a.partition, a.hasRows), w.whyUnprepared(a))
	if first.WhyBlocking == "" && isComputed(a.partition.Table().Bound) {
		first.WhyBlocking = "PostgreSQL computes the bound anew, so a check made earlier may not imply it"
	}
	if first.WhyBlocking != "" {
		return
	}
	form := &OnlineForm{Needs: []schema.ID{a.partition.Table().PartitionOf}}
	var proofs []boundProof
	if a.hasRows {
		proofs = append(proofs, boundProof{a.partition, a.partition})
	}
	// Its check comes last, since it turns away the rows that clients write for the new partition.
	if other != nil {
		proofs, form.Needs = append(proofs, boundProof{other, a.partition}), append(form.Needs, other.ID)
	}
	form.Before = w.collect(func(w *Script) {
		for _, proof := range proofs {
			proof.stopAtStrayRows(w)
		}
	})
	w.prepareParts(form, a)
	for _, step := range steps {
		step.InOnlineForm = true
		brief := *step
		brief.Scans, brief.Imposes, brief.Also = false, "", nil
		for _, held := range step.Also {
			brief.alsoLocking(held.Table, held.Lock)
		}
		// The table's own triggers for a foreign key are dropped when the parent's takes it over.
		for _, fk := range a.foreignKeys {
			brief.alsoLocking(fk.ForeignKey().Table, AccessExclusive)
		}
		form.Swap = append(form.Swap, closed([]Step{brief})...)
	}
	for _, proof := range proofs {
		form.Before = append(form.Before, w.collect(proof.add)...)
		form.Swap = append(form.Swap, w.collect(func(w *Script) { w.step(proof.table, proof.drop(w)) })...)
	}
	first.Online, first.Staged = form, form
}

// prepareParts builds the indexes and foreign keys under temporary names. They take their own just before the table is attached.
func (w *Script) prepareParts(form *OnlineForm, a arrival) {
	var adopted []*schema.Element
	for _, id := range withChildTables(w.Catalog, a.partition.ID) {
		adopted = append(adopted, slices.DeleteFunc(w.Children(id, schema.AnyIndexed), func(e *schema.Element) bool { return isAmong(e, a.created) })...)
	}
	for _, e := range a.created {
		if e.Parent == a.partition.ID {
			form.Before = append(form.Before, w.collect(func(w *Script) { w.buildIndexes(e, adopted) })...)
			form.Swap = append(form.Swap, w.collect(func(w *Script) { w.publishIndexes(e, adopted) })...)
		}
	}
	for _, fk := range a.foreignKeys {
		helper := renamed(fk, temporaryName(fk))
		form.Before = append(form.Before, w.collect(func(w *Script) { w.addHelper(helper, w.Describe(fk)) })...)
		form.Swap = append(form.Swap, w.collect(func(w *Script) { w.step(fk, w.F("%v RENAME CONSTRAINT %v TO %v", w.Alter(fk.Parent), helper, fk)) })...)
		form.Needs = append(form.Needs, fk.Uses()...)
	}
}

// whyUnprepared says why an index or foreign key cannot be made ahead, or returns "".
func (w *Script) whyUnprepared(a arrival) string {
	for _, e := range a.created {
		if !buildsConcurrently(e) {
			return "PostgreSQL cannot build " + w.Describe(e) + " concurrently"
		}
	}
	for _, fk := range a.foreignKeys {
		switch {
		case a.partition.IsPartitioned():
			return "foreign key " + fk.Name + " cannot be prepared on a table that is partitioned itself"
		case slices.Contains(withChildTables(w.Catalog, fk.ForeignKey().Table), a.partition.ID):
			return "foreign key " + fk.Name + " may point to the table's own rows, which PostgreSQL finds only once it is attached"
		case w.Child(fk.Parent, schema.AnyConstraint, fk.Name) != nil:
			return "the table has another constraint with the name of foreign key " + fk.Name
		}
	}
	return ""
}

// whyUnprovable says why no check can stand for a partition's bound, or returns "". With ancestors, their bounds count too.
func (w *Script) whyUnprovable(partition *schema.Element, ancestors bool) string {
	parent := w.Get(partition.Table().PartitionOf)
	if parent == nil {
		return ""
	}
	key := syntax.Tokenize(parent.Table().PartitionBy.Text)
	if key.Get(0).Is("hash") {
		return "PostgreSQL tests a hash bound by the parent's OID, which no check on the values implies"
	}
	for _, item := range key.Items(2, key.Next(1)-1) {
		end := key.NameEnd(item[0])
		if key.Get(item[0]).Is("(") {
			end = item[0]
		}
		if key.Get(end).Is("(") {
			end = key.Next(end)
		}
		if end < item[1] {
			return "the partition key has its own collation or operator class, which PostgreSQL does not match to a check"
		}
	}
	if slices.ContainsFunc(parent.Table().PartitionBy.Outputs, func(o schema.Output) bool { return w.isConstrainedDomain(w.OutputType(o)) }) {
		return "the partition key is of a domain with rules, whose values PostgreSQL does not take as constants in a check"
	}
	bounded, values := []*schema.Element{partition}, 0
	if schema.IsDefaultBound(partition.Table().Bound) {
		bounded = w.Partitions(parent.ID)
	}
	for _, e := range bounded {
		if ts := syntax.Tokenize(e.Table().Bound.Text); ts.Match(0, "for", "values", "in") {
			values += len(ts.Items(4, ts.Next(3)-1))
		}
	}
	switch {
	case values > provableValues:
		return "PostgreSQL takes apart no list of more than 100 values to match it to a check"
	case ancestors:
		return w.whyUnprovable(parent, true)
	}
	return ""
}

// isComputed reports whether a bound may have another value each time that it is evaluated.
func isComputed(bound schema.SQL) bool {
	ts := syntax.Tokenize(bound.Text)
	for i := 0; i < ts.Len(); i++ {
		t := ts.Get(i)
		word := strings.ToLower(t.Text)
		switch {
		case t.IsAny("::", "as"):
			i = ts.TypeEnd(i+1) - 1
		case t.IsName() && ts.Get(i+1).Is("(") && !t.IsAny("from", "to", "in", "with", "cast"),
			strings.HasPrefix(word, "current_"), strings.HasPrefix(word, "localtime"), word == "'now'":
			return true
		}
	}
	return false
}
