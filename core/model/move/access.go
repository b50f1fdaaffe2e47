package move

import (
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// sameAccess reports whether two relations have the same owner, grants, row security, policies and security options.
func sameAccess(tx *state.Tx, a, b model.Name) bool {
	return state.Value[bool](tx, `SELECT count(DISTINCT (relowner, relrowsecurity, relforcerowsecurity, ARRAY(
			SELECT item::text FROM unnest(coalesce(relacl, acldefault('r', relowner))) item
			UNION ALL SELECT attname || ' ' || unnest(attacl) FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped
			UNION ALL SELECT option FROM unnest(reloptions) option WHERE option ~ '^security_'
			UNION ALL SELECT (polcmd, polpermissive, polroles, pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))::text
			FROM pg_policy WHERE polrelid = c.oid ORDER BY 1))) = 1
		FROM pg_class c WHERE oid IN ($1::text::regclass, $2::text::regclass)`, a.SQL(), b.SQL())
}
