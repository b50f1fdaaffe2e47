package ops

// catalog is every operator, in the order that references list them.
var catalog = []func() Op{
	blank[CreateSchema], rename(schemas), drop(schemas), blank[SetSchema], blank[SetPlatform],
	blank[CreateExtension], blank[UpdateExtension], drop(extensions), blank[SetExtensionDependency],

	blank[CreateTable], rename(tables), drop(tables), comment(tables),
	blank[CopyTable], blank[ExtractTable], blank[JoinTable], blank[SplitTable], blank[MergeTable], blank[MoveColumn],
	blank[CreatePartition], blank[AttachPartition], blank[DetachPartition], blank[PartitionTable], blank[DepartitionTable],
	blank[Inherit], blank[Disinherit], blank[MoveRows],
	blank[SetReplicaIdentity], blank[SetClusterIndex], blank[SetUnlogged], blank[SetOptions], blank[SetStorage],

	blank[AddColumn], rename(columns), drop(columns), comment(columns), blank[CastColumn], blank[CastColumns], blank[CopyColumn], blank[FillColumn],
	blank[SetDefault], blank[DropDefault], blank[AddNotNull], blank[DropNotNull], blank[RenameNotNull], blank[SetNotNullComment],
	blank[SetNotNullInherit], blank[SetUnvalidatedNotNull],
	blank[AddIdentity], blank[DropIdentity], blank[SetIdentityGeneration], blank[SerialToIdentity], blank[IdentityToSerial],
	blank[SetGeneratedExpression], blank[DropGeneratedExpression],

	variant(AddKey{Primary: true}), blank[ChangePrimaryKey], drop(primaryKeys), blank[AddKey], drop(uniques),
	blank[AddForeignKey], drop(foreignKeys), blank[AddCheck], drop(checks), blank[AddExclusion], drop(exclusions),
	rename(constraints), comment(constraints), blank[ValidateConstraint], blank[Respell],
	constraintFlagOp(deferrableFlag), constraintFlagOp(initiallyDeferredFlag), constraintFlagOp(enforcedFlag),
	constraintFlagOp(inheritFlag), constraintFlagOp(validFlag),

	blank[CreateIndex], rename(indexes), drop(indexes), blank[AttachIndex], blank[SetIndexStatistics],

	blank[CreateSequence], blank[AlterSequence], blank[SetSequenceColumn], rename(sequences), drop(sequences),

	blank[CreateView], blank[ReplaceView], rename(views), drop(views),
	variant(CreateView{ViewDef: ViewDef{Materialized: true}}), variant(ReplaceView{ViewDef: ViewDef{Materialized: true}}),
	rename(materializedViews), drop(materializedViews),

	blank[CreateType], blank[CreateDomain], blank[CreateCompositeType], blank[CreateRangeType], blank[ReplaceRangeType], rename(types), drop(types),
	blank[AddEnumValue], rename(enumValues), blank[DropEnumValue], blank[ReorderEnumValues],

	blank[CreatePolicy], blank[ReplacePolicy], rename(policies), drop(policies), blank[SetRowLevelSecurity],

	blank[CreateFunction], variant(CreateFunction{Procedure: true}), blank[ReplaceFunction],
	rename(routines), drop(routines), comment(routines),

	blank[CreateTrigger], rename(triggers), drop(triggers), blank[SetTriggerFiring], variant(SetTriggerFiring{Disable: true}),
	blank[ReplaceTrigger], blank[SetPartitionTrigger],

	blank[Grant], variant(Grant{Access: Access{Revoke: true}}),
	blank[GrantDefault], variant(GrantDefault{Access: Access{Revoke: true}}), blank[SetOwner], blank[SetSecurityLabel], comment(anything),

	blank[CreateVerbatim], blank[AlterVerbatim], drop(verbatims), blank[RunRawScript],

	blank[MarkData], blank[MarkEquivalent], blank[Seal],
}

type pointerOp[T any] interface {
	*T
	Op
}

func blank[T any, P pointerOp[T]]() Op { return P(new(T)) }

// variant lists one of the operators that share a type.
func variant[T any, P pointerOp[T]](prototype T) func() Op {
	return func() Op {
		op := prototype
		return P(&op)
	}
}
