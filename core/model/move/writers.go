package move

import (
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// WriteGrants describes the grants on a table that a view in its place does not get, one for each role.
// Through a view they would change the rows of its source, with its owner's privileges.
func WriteGrants(tx *state.Tx, table model.Name) []string {
	return state.Value[[]string](tx, `SELECT ARRAY(
		SELECT DISTINCT format('the right of %s to change rows', CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
		FROM pg_class c, LATERAL (SELECT relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped) lists (acl), aclexplode(acl)
		WHERE c.oid = $1::text::regclass AND relkind <> 'v' AND grantee <> relowner AND privilege_type IN ('INSERT', 'UPDATE', 'DELETE') ORDER BY 1)`, table.SQL())
}
