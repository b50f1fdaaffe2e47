package pgsql

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/pgsql/typing"
	"example.com/retrofit/core/schema"
)

// CanonVersion is raised whenever a change here gives some SQL another digest.
const CanonVersion = 1

// term is SQL in canonical form: roughly what PostgreSQL stores, without the casts that it would add implicitly.
type term struct {
	op string
	// detail and id tell apart terms that have the same outline.
	detail string
	id     schema.ID
	args   []*term
	typ    typing.Type

	column *column         // of a columnOp
	yields []typing.Column // of a call that has out parameters
	token  int             // of an untyped constant
	// reads has a bit for each depth of query whose columns are read somewhere below.
	reads     uint64
	aggregate bool
}

// The ops that the binder looks for in terms that it has made.
const (
	constantOp = "constant"
	nullOp     = "null"
	castOp     = "cast"
	arrayOp    = "array"
	rowOp      = "row"
	columnOp   = "column"
	collateOp  = "collate"
	queryOp    = "query"
	wholeRowOp = "whole row"
	// looseOp stands for syntax that has no canonical form, so nothing below it is part of the outline.
	looseOp = "loose"
)

// newTerm makes a term of no type. An argument is nil where a clause is absent.
func newTerm(op string, args ...*term) *term {
	t := &term{op: op, args: args}
	for _, arg := range args {
		if arg != nil {
			t.reads |= arg.reads
		}
	}
	return t
}

func (t *term) as(typ typing.Type) *term {
	t.typ = typ
	return t
}

func (t *term) with(detail string) *term {
	t.detail = detail
	return t
}

// isTyped reports whether the term's type is part of its form. The types of the others follow from their parts.
func (t *term) isTyped() bool {
	return t.op == constantOp || t.op == nullOp || t.op == castOp || t.op == arrayOp
}

func typesOf(terms []*term) []typing.Type {
	types := make([]typing.Type, len(terms))
	for i, t := range terms {
		types[i] = t.typ.Bare()
	}
	return types
}

// form is a term written out, in full and in outline.
type form struct {
	full, outline []byte
	uses          []schema.ID
}

// mostFormBytes stops the doubling that BETWEEN inside BETWEEN would bring.
const mostFormBytes = 2 * syntax.MaxStatementBytes

func (f *form) write(t *term, outlined bool) {
	if t == nil || len(f.full) > mostFormBytes {
		f.full = append(f.full, '-')
		return
	}
	f.word(t.op)
	f.word(t.detail)
	f.element(t.id)
	typed := t.isTyped()
	if typed {
		f.word(t.typ.Base + "(" + t.typ.Modifiers)
		f.element(t.typ.Element)
		if t.typ.Array {
			f.full = append(f.full, '[')
		}
	}
	if outlined && !typed {
		f.outline = append(append(f.outline, t.op...), 0)
	}
	f.full = binary.AppendUvarint(f.full, uint64(len(t.args)))
	for _, arg := range t.args {
		f.write(arg, outlined && t.op != looseOp)
	}
}

func (f *form) word(text string) {
	f.full = append(binary.AppendUvarint(f.full, uint64(len(text))), text...)
}

func (f *form) element(id schema.ID) {
	if id != 0 && !slices.Contains(f.uses, id) {
		f.uses = append(f.uses, id)
	}
	f.full = binary.AppendUvarint(f.full, uint64(slices.Index(f.uses, id)+1))
}

// canon writes a term out, over what the form held before, and hashes it.
func (f *form) canon(t *term, unsure bool) schema.Canon {
	*f = form{full: f.full[:0], outline: f.outline[:0]}
	f.write(t, true)
	if len(f.full) > mostFormBytes {
		return schema.Canon{}
	}
	full, outline := sha256.Sum256(f.full), sha256.Sum256(f.outline)
	digest := binary.BigEndian.Uint64(full[:])&^(schema.OutlineBits|schema.UnsureBit) | binary.BigEndian.Uint64(outline[:])&schema.OutlineBits
	if unsure {
		digest |= schema.UnsureBit
	}
	return schema.Canon{Version: CanonVersion, Digest: digest, Uses: f.uses}
}

func (t *term) equal(other *term) bool {
	if t == nil || other == nil || t == other {
		return t == other
	}
	return t.op == other.op && t.detail == other.detail && t.id == other.id && (!t.isTyped() || t.typ == other.typ) &&
		slices.EqualFunc(t.args, other.args, (*term).equal)
}
