package ops

import "example.com/retrofit/core/schema"

// subject is the kind of element that one operator of a family, such as the renames, works on.
type subject struct {
	title    string
	kinds    schema.Kind
	category Category
}

var (
	schemas           = &subject{"Schema", schema.KindSchema, CategorySchema}
	extensions        = &subject{"Extension", schema.KindExtension, CategorySchema}
	tables            = &subject{"Table", schema.KindTable, CategoryTable}
	columns           = &subject{"Column", schema.KindColumn, CategoryColumn}
	constraints       = &subject{"Constraint", schema.AnyConstraint, CategoryConstraint}
	primaryKeys       = &subject{"PrimaryKey", schema.KindPrimaryKey, CategoryConstraint}
	uniques           = &subject{"Unique", schema.KindUnique, CategoryConstraint}
	foreignKeys       = &subject{"ForeignKey", schema.KindForeignKey, CategoryConstraint}
	checks            = &subject{"Check", schema.KindCheck, CategoryConstraint}
	exclusions        = &subject{"Exclusion", schema.KindExclusion, CategoryConstraint}
	indexes           = &subject{"Index", schema.KindIndex, CategoryIndex}
	sequences         = &subject{"Sequence", schema.KindSequence, CategorySequence}
	views             = &subject{"View", schema.KindView, CategoryView}
	materializedViews = &subject{"MaterializedView", schema.KindMaterializedView, CategoryView}
	types             = &subject{"Type", schema.AnyType, CategoryType}
	enumValues        = &subject{"EnumValue", schema.KindEnumValue, CategoryType}
	policies          = &subject{"Policy", schema.KindPolicy, CategoryPolicy}
	routines          = &subject{"Function", schema.AnyRoutine, CategoryFunction}
	triggers          = &subject{"Trigger", schema.KindTrigger, CategoryTrigger}
	verbatims         = &subject{"Verbatim", schema.KindVerbatim, CategoryRaw}
	anything          = &subject{"", schema.AnyKind &^ schema.KindEnumValue, CategorySchema}
)

// memberFor returns the first op of a family in the catalog whose subject takes an element's kind.
func memberFor[O interface {
	Op
	subject() *subject
}](kind schema.Kind) (member O) {
	for _, operator := range operators {
		if op, ok := operator.prototype.(O); ok && kind.Is(op.subject().kinds) {
			return operator.blank().(O)
		}
	}
	return member
}
