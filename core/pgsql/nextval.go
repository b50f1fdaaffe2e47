package pgsql

import (
	"sync"

	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

var nextvalDigest = sync.OnceValue(func() uint64 {
	return new(form).canon(newTerm(callOp("nextval"), &term{op: constantOp, id: 1, typ: typing.Regclass}), false).Digest
})

// Nextval returns the default of a serial column, bound to its sequence, without parsing.
func Nextval(sequence schema.ID) schema.SQL {
	return schema.SQL{
		Text:  "nextval(''::regclass)",
		Refs:  []schema.Ref{{Form: regclassRef, At: len("nextval("), Len: len("''"), Target: sequence}},
		Canon: schema.Canon{Version: CanonVersion, Digest: nextvalDigest(), Uses: []schema.ID{sequence}},
	}
}
