package move

import (
	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/model"
	"example.com/retrofit/core/model/state"
)

// Tablespace is the clause of CREATE TABLE that puts a table where another is. It is empty where that
// is missing or in the database's own tablespace, or where the role may not create there.
func Tablespace(tx *state.Tx, like model.Name) string {
	if like.Name == "" {
		return ""
	}
	return state.Value[string](tx, `SELECT format('TABLESPACE %I', spcname) FROM pg_class c JOIN pg_tablespace t ON t.oid = reltablespace
		WHERE c.oid = $1::text::regclass AND has_tablespace_privilege(t.oid, 'CREATE')`, like.SQL())
}

// warnOfForbiddenTablespaces names each tablespace of a table or its indexes in which the role may not create.
func (s *Stage) warnOfForbiddenTablespaces(like model.Name) {
	for _, tablespace := range state.Value[[]string](s.tx, `SELECT ARRAY(SELECT DISTINCT spcname::text FROM pg_class c JOIN pg_tablespace t ON t.oid = reltablespace
		WHERE c.oid IN (SELECT $1::text::regclass UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = $1::text::regclass)
			AND NOT has_tablespace_privilege(t.oid, 'CREATE') ORDER BY 1)`, like.SQL()) {
		s.tx.Advise(diag.Warn(LeftBehind, "%s used the tablespace %s, in which the role may not create, so the new %s does not", like, tablespace, s.destination).
			WithHint("grant the role CREATE on it, and move the table or index back with SET TABLESPACE"))
	}
}
