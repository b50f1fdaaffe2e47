package ingest

import (
	"cmp"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

const likeSources = schema.AnyRelation | schema.KindComposite

// What LIKE may include, as the parser numbers it.
const (
	likeComments = 1 << iota
	likeCompression
	likeConstraints
	likeDefaults
	likeGenerated
	likeIdentity
	likeIndexes
	likeStatistics
	likeStorage
)

// copyColumns gives a new table the columns of a LIKE.
func (im *importer) copyColumns(table schema.ID, like *syntax.TableLikeClause) {
	source := im.mentioned(like.Relation, likeSources)
	columns := im.Columns(source.ID)
	var generated []int
	for i, column := range columns {
		if like.Options&likeGenerated != 0 && !column.Column().Generated.IsZero() {
			generated = append(generated, i)
		} else {
			im.copyColumn(table, column, like, 0)
		}
	}
	// A generated column may read those that follow it.
	for _, i := range generated {
		var before schema.ID
		for _, later := range columns[i+1:] {
			if copied := im.Child(table, schema.KindColumn, later.Name); copied != nil && before == 0 {
				before = copied.ID
			}
		}
		im.copyColumn(table, columns[i], like, before)
	}
}

func (im *importer) copyColumn(table schema.ID, e *schema.Element, like *syntax.TableLikeClause, before schema.ID) {
	from, includes := im.CopiedTo(e, table).Column(), func(what uint32) bool { return like.Options&what != 0 }
	op := &ops.AddColumn{Birth: ops.Birth{In: table, Name: e.Name}, Before: before}
	op.Def = schema.Column{Type: im.TypeOf(e), Collation: from.Collation, NotNull: from.NotNull}
	if from.NotNull && im.author.Engine >= 18 {
		op.Def.NotNullName = cmp.Or(from.NotNullName, schema.ObjectName(im.Get(e.Parent).Name, e.Name, "not_null"))
	}
	if op.Def.Type.IsZero() {
		im.needsObserve("the type of " + im.Describe(e) + " is known only to a server")
	}
	if includes(likeDefaults) {
		op.Def.Default = from.Default
	}
	if includes(likeGenerated) {
		op.Def.Generated, op.Def.Virtual = from.Generated, from.Virtual
	}
	var counter *schema.Sequence
	if includes(likeIdentity) && from.Identity != "" {
		counter = im.OwnedSequence(e.ID).Sequence()
		op.Def.Identity, op.Sequence.Settings = from.Identity, ops.SettingsOf(counter.Within(op.Def.Type.Parts().Base))
		op.Sequence.Settings.Type = ""
	}
	column := im.addOrMerge(op)
	if counter != nil {
		im.copyCounter(column, *counter)
	}
	var settings schema.Options
	for _, setting := range from.Settings {
		if setting.Name == "storage" && includes(likeStorage) || setting.Name == "compression" && includes(likeCompression) {
			settings = append(settings, setting)
		}
	}
	if len(settings) > 0 {
		im.do(&ops.SetOptions{On: column, Set: settings})
	}
	im.copyComment(column, e, like)
}

// copyCounter finishes the sequence of an identity that LIKE copies. PostgreSQL makes it a bigint whatever the column is,
// with the limits of the original.
func (im *importer) copyCounter(column schema.ID, want schema.Sequence) {
	own := im.OwnedSequence(column)
	if own == nil {
		return
	}
	have := own.Sequence()
	want.Type, want.OwnedBy, want.Unlogged = "bigint", have.OwnedBy, have.Unlogged
	if want != *have {
		im.do(ops.AlteringSequence(own.ID, have, &want))
	}
}

func (im *importer) copyComment(to schema.ID, from *schema.Element, like *syntax.TableLikeClause) {
	if like.Options&likeComments != 0 && from.Comment != "" {
		im.do(ops.Commenting(im.Get(to), from.Comment))
	}
}

// copyConstraints gives a new table the checks and indexes of a LIKE. The indexes get generated names.
func (im *importer) copyConstraints(table schema.ID, like *syntax.TableLikeClause) {
	source := im.mentioned(like.Relation, likeSources)
	if like.Options&likeConstraints != 0 {
		for _, e := range im.Children(source.ID, schema.KindCheck) {
			op := &ops.AddCheck{Birth: ops.Birth{In: table, Name: e.Name}, Def: *im.CopiedTo(e, table).Check()}
			op.Def.NotValid = false
			if im.Child(table, schema.KindCheck, e.Name) == nil {
				im.do(op)
				im.copyComment(op.ID, e, like)
			}
		}
	}
	if like.Options&likeIndexes != 0 {
		for _, e := range im.Children(source.ID, schema.AnyIndexed) {
			im.copyIndex(table, e, like)
		}
	}
	for _, e := range im.Dependents(source.ID, schema.KindVerbatim) {
		if like.Options&likeStatistics != 0 && e.Verbatim().Class == "STATISTICS" {
			im.needsObserve("the names of the statistics that LIKE copies are known only to a server")
		}
	}
}

func (im *importer) copyIndex(table schema.ID, e *schema.Element, like *syntax.TableLikeClause) {
	copied, newName := im.CopiedTo(e, table), ops.Birth{In: table, ID: schema.NewID(), Name: im.nameOfCopy(e, table)}
	if newName.Name != "" {
		im.formerNames[newName.ID] = im.formerNames[e.ID]
	}
	switch e.Kind {
	case schema.KindIndex:
		im.do(&ops.CreateIndex{Birth: newName, Def: *copied.Index()})
		im.copyComment(newName.ID, e, like)
	case schema.KindExclusion:
		im.do(&ops.AddExclusion{Birth: newName, Def: *copied.Index()})
	default:
		copied.Key().IndexComment = ""
		im.do(&ops.AddKey{Primary: e.Kind == schema.KindPrimaryKey, Birth: newName, Def: *copied.Key()})
	}
	if comment := e.IndexComment(); comment != "" && like.Options&likeComments != 0 {
		im.commentOnIndex(im.Get(newName.ID), comment)
	}
}
