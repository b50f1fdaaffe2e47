package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"example.com/retrofit/core/base/text"
	"example.com/retrofit/core/pgsql"
)

// Name is a relation's name in a database.
type Name struct{ Schema, Name string }

func (n Name) String() string { return n.Schema + "." + n.Name }

// MarshalText makes the name one string in JSON.
func (n Name) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// SQL is the name, quoted for a statement.
func (n Name) SQL() string { return pgsql.Ident(n.Schema) + "." + pgsql.Ident(n.Name) }

// Sibling is another name in the same schema.
func (n Name) Sibling(name string) Name { return Name{n.Schema, name} }

// Target is where models are built.
type Target struct {
	Name, Schema string
	// SchemaVaries is set where Schema comes from the environment. Each value then counts as a target of its own.
	SchemaVaries bool
	// Schemas gives the target's own schema for those that models name.
	Schemas map[string]string
	// TimeZone is empty for the server's own.
	TimeZone string
	// Project tells it from a target of the same name in another project.
	Project Project
}

// Map is the target's schema for one that a model names.
func (t Target) Map(schema string) string { return cmp.Or(t.Schemas[schema], schema) }

// The state tables that builds keep in each schema that they write to.
const (
	FingerprintsTable = "_sqlbuild_fingerprints"
	MigrationsTable   = "_sqlbuild_migrations"
)

// Internal reports whether a relation's name is that of a state table, a staging table or an archive.
func Internal(relation string) bool {
	return relation == FingerprintsTable || relation == MigrationsTable || archivePattern().MatchString(relation)
}

// ArchiveKind says how a relation came to have an archive's name.
type ArchiveKind string

// The kinds, as they stand in the name.
const (
	Retired  ArchiveKind = ""
	Stage    ArchiveKind = "migration_stage__"
	Previous ArchiveKind = "migration_previous__"
)

const (
	archivePrefix = "_sqb_archive__"
	archiveTime   = "20060102t150405z"
	longestName   = 63
)

var archivePattern = text.Pattern(`^` + archivePrefix + `(\d{8}t\d{6}z)__`)

// ArchiveName names a relation that the janitor drops once the retention has passed.
func ArchiveName(at time.Time, kind ArchiveKind, name string) string {
	return TruncateName(archivePrefix + at.UTC().Format(archiveTime) + "__" + string(kind) + name)
}

// ArchivedAt reads the time out of an archive's name.
func ArchivedAt(relation string) (time.Time, bool) {
	match := archivePattern().FindStringSubmatch(relation)
	if match == nil {
		return time.Time{}, false
	}
	at, err := time.Parse(archiveTime, match[1])
	return at, err == nil
}

// IsArchiveOf reports whether a relation's name is one that ArchiveName gives to another's.
func IsArchiveOf(relation, name string) bool {
	at, ok := ArchivedAt(relation)
	return ok && slices.ContainsFunc([]ArchiveKind{Retired, Previous, Stage}, func(kind ArchiveKind) bool { return ArchiveName(at, kind, name) == relation })
}

// SplitArchiveName gives an archive's kind and the name that it had, which may be cut short.
func SplitArchiveName(relation string) (ArchiveKind, string) {
	rest := relation[len(archivePattern().FindString(relation)):]
	for _, kind := range []ArchiveKind{Stage, Previous} {
		if name, ok := strings.CutPrefix(rest, string(kind)); ok {
			return kind, name
		}
	}
	return Retired, rest
}

// TruncateName shortens a name that PostgreSQL would cut, and adds a hash so that long names stay distinct.
func TruncateName(name string) string {
	if len(name) <= longestName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	tail := "_" + hex.EncodeToString(sum[:4])
	return strings.ToValidUTF8(name[:longestName-len(tail)], "") + tail
}

// digest hashes a list of strings, none of which holds a NUL.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
