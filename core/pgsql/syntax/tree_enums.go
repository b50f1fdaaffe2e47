package syntax

import pg "github.com/pganalyze/pg_query_go/v5"

// The values of the syntax tree's enums, under PostgreSQL's own names.
const (
	AT_AddColumn                 = pg.AlterTableType_AT_AddColumn
	AT_ColumnDefault             = pg.AlterTableType_AT_ColumnDefault
	AT_DropNotNull               = pg.AlterTableType_AT_DropNotNull
	AT_SetNotNull                = pg.AlterTableType_AT_SetNotNull
	AT_DropExpression            = pg.AlterTableType_AT_DropExpression
	AT_SetStatistics             = pg.AlterTableType_AT_SetStatistics
	AT_SetOptions                = pg.AlterTableType_AT_SetOptions
	AT_ResetOptions              = pg.AlterTableType_AT_ResetOptions
	AT_SetStorage                = pg.AlterTableType_AT_SetStorage
	AT_SetCompression            = pg.AlterTableType_AT_SetCompression
	AT_DropColumn                = pg.AlterTableType_AT_DropColumn
	AT_AddConstraint             = pg.AlterTableType_AT_AddConstraint
	AT_AlterConstraint           = pg.AlterTableType_AT_AlterConstraint
	AT_ValidateConstraint        = pg.AlterTableType_AT_ValidateConstraint
	AT_DropConstraint            = pg.AlterTableType_AT_DropConstraint
	AT_AlterColumnType           = pg.AlterTableType_AT_AlterColumnType
	AT_ChangeOwner               = pg.AlterTableType_AT_ChangeOwner
	AT_ClusterOn                 = pg.AlterTableType_AT_ClusterOn
	AT_DropCluster               = pg.AlterTableType_AT_DropCluster
	AT_SetLogged                 = pg.AlterTableType_AT_SetLogged
	AT_SetUnLogged               = pg.AlterTableType_AT_SetUnLogged
	AT_DropOids                  = pg.AlterTableType_AT_DropOids
	AT_AddOf                     = pg.AlterTableType_AT_AddOf
	AT_DropOf                    = pg.AlterTableType_AT_DropOf
	AT_GenericOptions            = pg.AlterTableType_AT_GenericOptions
	AT_AlterColumnGenericOptions = pg.AlterTableType_AT_AlterColumnGenericOptions
	AT_SetAccessMethod           = pg.AlterTableType_AT_SetAccessMethod
	AT_SetTableSpace             = pg.AlterTableType_AT_SetTableSpace
	AT_SetRelOptions             = pg.AlterTableType_AT_SetRelOptions
	AT_ResetRelOptions           = pg.AlterTableType_AT_ResetRelOptions
	AT_EnableTrig                = pg.AlterTableType_AT_EnableTrig
	AT_EnableAlwaysTrig          = pg.AlterTableType_AT_EnableAlwaysTrig
	AT_EnableReplicaTrig         = pg.AlterTableType_AT_EnableReplicaTrig
	AT_DisableTrig               = pg.AlterTableType_AT_DisableTrig
	AT_EnableTrigAll             = pg.AlterTableType_AT_EnableTrigAll
	AT_DisableTrigAll            = pg.AlterTableType_AT_DisableTrigAll
	AT_EnableTrigUser            = pg.AlterTableType_AT_EnableTrigUser
	AT_DisableTrigUser           = pg.AlterTableType_AT_DisableTrigUser
	AT_EnableRule                = pg.AlterTableType_AT_EnableRule
	AT_EnableAlwaysRule          = pg.AlterTableType_AT_EnableAlwaysRule
	AT_EnableReplicaRule         = pg.AlterTableType_AT_EnableReplicaRule
	AT_DisableRule               = pg.AlterTableType_AT_DisableRule
	AT_AddInherit                = pg.AlterTableType_AT_AddInherit
	AT_DropInherit               = pg.AlterTableType_AT_DropInherit
	AT_ReplicaIdentity           = pg.AlterTableType_AT_ReplicaIdentity
	AT_EnableRowSecurity         = pg.AlterTableType_AT_EnableRowSecurity
	AT_DisableRowSecurity        = pg.AlterTableType_AT_DisableRowSecurity
	AT_ForceRowSecurity          = pg.AlterTableType_AT_ForceRowSecurity
	AT_NoForceRowSecurity        = pg.AlterTableType_AT_NoForceRowSecurity
	AT_AttachPartition           = pg.AlterTableType_AT_AttachPartition
	AT_DetachPartition           = pg.AlterTableType_AT_DetachPartition
	AT_DetachPartitionFinalize   = pg.AlterTableType_AT_DetachPartitionFinalize
	AT_AddIdentity               = pg.AlterTableType_AT_AddIdentity
	AT_SetIdentity               = pg.AlterTableType_AT_SetIdentity
	AT_DropIdentity              = pg.AlterTableType_AT_DropIdentity

	COERCE_SQL_SYNTAX = pg.CoercionForm_COERCE_SQL_SYNTAX

	CONSTR_NOTNULL         = pg.ConstrType_CONSTR_NOTNULL
	CONSTR_DEFAULT         = pg.ConstrType_CONSTR_DEFAULT
	CONSTR_IDENTITY        = pg.ConstrType_CONSTR_IDENTITY
	CONSTR_GENERATED       = pg.ConstrType_CONSTR_GENERATED
	CONSTR_CHECK           = pg.ConstrType_CONSTR_CHECK
	CONSTR_PRIMARY         = pg.ConstrType_CONSTR_PRIMARY
	CONSTR_UNIQUE          = pg.ConstrType_CONSTR_UNIQUE
	CONSTR_EXCLUSION       = pg.ConstrType_CONSTR_EXCLUSION
	CONSTR_FOREIGN         = pg.ConstrType_CONSTR_FOREIGN
	CONSTR_ATTR_DEFERRABLE = pg.ConstrType_CONSTR_ATTR_DEFERRABLE
	CONSTR_ATTR_DEFERRED   = pg.ConstrType_CONSTR_ATTR_DEFERRED

	OBJECT_ACCESS_METHOD   = pg.ObjectType_OBJECT_ACCESS_METHOD
	OBJECT_AGGREGATE       = pg.ObjectType_OBJECT_AGGREGATE
	OBJECT_ATTRIBUTE       = pg.ObjectType_OBJECT_ATTRIBUTE
	OBJECT_CAST            = pg.ObjectType_OBJECT_CAST
	OBJECT_COLUMN          = pg.ObjectType_OBJECT_COLUMN
	OBJECT_COLLATION       = pg.ObjectType_OBJECT_COLLATION
	OBJECT_CONVERSION      = pg.ObjectType_OBJECT_CONVERSION
	OBJECT_DATABASE        = pg.ObjectType_OBJECT_DATABASE
	OBJECT_DOMAIN          = pg.ObjectType_OBJECT_DOMAIN
	OBJECT_DOMCONSTRAINT   = pg.ObjectType_OBJECT_DOMCONSTRAINT
	OBJECT_EVENT_TRIGGER   = pg.ObjectType_OBJECT_EVENT_TRIGGER
	OBJECT_EXTENSION       = pg.ObjectType_OBJECT_EXTENSION
	OBJECT_FDW             = pg.ObjectType_OBJECT_FDW
	OBJECT_FOREIGN_SERVER  = pg.ObjectType_OBJECT_FOREIGN_SERVER
	OBJECT_FOREIGN_TABLE   = pg.ObjectType_OBJECT_FOREIGN_TABLE
	OBJECT_FUNCTION        = pg.ObjectType_OBJECT_FUNCTION
	OBJECT_INDEX           = pg.ObjectType_OBJECT_INDEX
	OBJECT_LANGUAGE        = pg.ObjectType_OBJECT_LANGUAGE
	OBJECT_LARGEOBJECT     = pg.ObjectType_OBJECT_LARGEOBJECT
	OBJECT_MATVIEW         = pg.ObjectType_OBJECT_MATVIEW
	OBJECT_OPCLASS         = pg.ObjectType_OBJECT_OPCLASS
	OBJECT_OPERATOR        = pg.ObjectType_OBJECT_OPERATOR
	OBJECT_OPFAMILY        = pg.ObjectType_OBJECT_OPFAMILY
	OBJECT_PARAMETER_ACL   = pg.ObjectType_OBJECT_PARAMETER_ACL
	OBJECT_POLICY          = pg.ObjectType_OBJECT_POLICY
	OBJECT_PROCEDURE       = pg.ObjectType_OBJECT_PROCEDURE
	OBJECT_PUBLICATION     = pg.ObjectType_OBJECT_PUBLICATION
	OBJECT_ROLE            = pg.ObjectType_OBJECT_ROLE
	OBJECT_ROUTINE         = pg.ObjectType_OBJECT_ROUTINE
	OBJECT_RULE            = pg.ObjectType_OBJECT_RULE
	OBJECT_SCHEMA          = pg.ObjectType_OBJECT_SCHEMA
	OBJECT_SEQUENCE        = pg.ObjectType_OBJECT_SEQUENCE
	OBJECT_SUBSCRIPTION    = pg.ObjectType_OBJECT_SUBSCRIPTION
	OBJECT_STATISTIC_EXT   = pg.ObjectType_OBJECT_STATISTIC_EXT
	OBJECT_TABCONSTRAINT   = pg.ObjectType_OBJECT_TABCONSTRAINT
	OBJECT_TABLE           = pg.ObjectType_OBJECT_TABLE
	OBJECT_TABLESPACE      = pg.ObjectType_OBJECT_TABLESPACE
	OBJECT_TRANSFORM       = pg.ObjectType_OBJECT_TRANSFORM
	OBJECT_TRIGGER         = pg.ObjectType_OBJECT_TRIGGER
	OBJECT_TSCONFIGURATION = pg.ObjectType_OBJECT_TSCONFIGURATION
	OBJECT_TSDICTIONARY    = pg.ObjectType_OBJECT_TSDICTIONARY
	OBJECT_TSPARSER        = pg.ObjectType_OBJECT_TSPARSER
	OBJECT_TSTEMPLATE      = pg.ObjectType_OBJECT_TSTEMPLATE
	OBJECT_TYPE            = pg.ObjectType_OBJECT_TYPE
	OBJECT_VIEW            = pg.ObjectType_OBJECT_VIEW

	DROP_CASCADE = pg.DropBehavior_DROP_CASCADE

	ROLESPEC_CSTRING = pg.RoleSpecType_ROLESPEC_CSTRING
	ROLESPEC_PUBLIC  = pg.RoleSpecType_ROLESPEC_PUBLIC

	ACL_TARGET_ALL_IN_SCHEMA = pg.GrantTargetType_ACL_TARGET_ALL_IN_SCHEMA

	VAR_SET_VALUE   = pg.VariableSetKind_VAR_SET_VALUE
	VAR_SET_CURRENT = pg.VariableSetKind_VAR_SET_CURRENT
	VAR_RESET_ALL   = pg.VariableSetKind_VAR_RESET_ALL

	TRANS_STMT_BEGIN       = pg.TransactionStmtKind_TRANS_STMT_BEGIN
	TRANS_STMT_START       = pg.TransactionStmtKind_TRANS_STMT_START
	TRANS_STMT_COMMIT      = pg.TransactionStmtKind_TRANS_STMT_COMMIT
	TRANS_STMT_ROLLBACK    = pg.TransactionStmtKind_TRANS_STMT_ROLLBACK
	TRANS_STMT_SAVEPOINT   = pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT
	TRANS_STMT_RELEASE     = pg.TransactionStmtKind_TRANS_STMT_RELEASE
	TRANS_STMT_ROLLBACK_TO = pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO

	LOCAL_CHECK_OPTION    = pg.ViewCheckOption_LOCAL_CHECK_OPTION
	CASCADED_CHECK_OPTION = pg.ViewCheckOption_CASCADED_CHECK_OPTION

	OVERRIDING_USER_VALUE = pg.OverridingKind_OVERRIDING_USER_VALUE

	EXISTS_SUBLINK = pg.SubLinkType_EXISTS_SUBLINK
	ALL_SUBLINK    = pg.SubLinkType_ALL_SUBLINK
	EXPR_SUBLINK   = pg.SubLinkType_EXPR_SUBLINK
	ARRAY_SUBLINK  = pg.SubLinkType_ARRAY_SUBLINK

	AND_EXPR = pg.BoolExprType_AND_EXPR
	OR_EXPR  = pg.BoolExprType_OR_EXPR
	NOT_EXPR = pg.BoolExprType_NOT_EXPR

	AEXPR_OP              = pg.A_Expr_Kind_AEXPR_OP
	AEXPR_OP_ANY          = pg.A_Expr_Kind_AEXPR_OP_ANY
	AEXPR_OP_ALL          = pg.A_Expr_Kind_AEXPR_OP_ALL
	AEXPR_DISTINCT        = pg.A_Expr_Kind_AEXPR_DISTINCT
	AEXPR_NOT_DISTINCT    = pg.A_Expr_Kind_AEXPR_NOT_DISTINCT
	AEXPR_NULLIF          = pg.A_Expr_Kind_AEXPR_NULLIF
	AEXPR_IN              = pg.A_Expr_Kind_AEXPR_IN
	AEXPR_BETWEEN         = pg.A_Expr_Kind_AEXPR_BETWEEN
	AEXPR_NOT_BETWEEN     = pg.A_Expr_Kind_AEXPR_NOT_BETWEEN
	AEXPR_BETWEEN_SYM     = pg.A_Expr_Kind_AEXPR_BETWEEN_SYM
	AEXPR_NOT_BETWEEN_SYM = pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM

	IS_NULL = pg.NullTestType_IS_NULL

	JOIN_INNER = pg.JoinType_JOIN_INNER
	JOIN_LEFT  = pg.JoinType_JOIN_LEFT
	JOIN_RIGHT = pg.JoinType_JOIN_RIGHT

	CMD_SELECT = pg.CmdType_CMD_SELECT
	CMD_INSERT = pg.CmdType_CMD_INSERT
	CMD_DELETE = pg.CmdType_CMD_DELETE
)
