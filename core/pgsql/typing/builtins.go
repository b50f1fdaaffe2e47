package typing

import (
	_ "embed"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"example.com/retrofit/core/base/text"
)

// builtins lists the types, casts, operators and functions of PostgreSQL and its common extensions.
// It is sorted, so that nothing is read at start-up. testdata/builtins.sql writes it and names its fields.
//
//go:embed builtins.txt
var builtins string

// optional is in the same form, and lists what PostGIS and pgvector add.
//
//go:embed optional.txt
var optional string

const mostFields = 6

// rows returns the fields of the lines that have a key.
func rows(key string) [][]string { return append(rowsIn(builtins, key), rowsIn(optional, key)...) }

func rowsIn(listing, key string) [][]string {
	key += "\t"
	lineStart := func(at int) int { return strings.LastIndexByte(listing[:at], '\n') + 1 }
	first := sort.Search(len(listing), func(at int) bool { return listing[lineStart(at):] >= key })
	var found [][]string
	for line := range strings.Lines(listing[first:]) {
		rest, ok := strings.CutPrefix(line, key)
		if !ok {
			break
		}
		fields := make([]string, mostFields)
		copy(fields, strings.Split(strings.TrimSuffix(rest, "\n"), "\t"))
		found = append(found, fields)
	}
	return found
}

// listed returns a function that reads the lines of one kind for a name, once.
func listed[T any](kind string, read func(fields []string) T) func(name string) []T {
	var known sync.Map
	return func(name string) []T {
		if items, ok := known.Load(name); ok {
			return items.([]T)
		}
		var items []T
		for _, fields := range rows(kind + " " + name) {
			items = append(items, read(fields))
		}
		first, _ := known.LoadOrStore(strings.Clone(name), slices.Clip(items))
		return first.([]T)
	}
}

type typeFacts struct {
	category             byte
	preferred, extension bool
	// subtype is that of a range or multirange. counterpart is a range's multirange, or a multirange's range.
	subtype, counterpart Type
}

type castFacts struct {
	target          Type
	context, method byte
}

var (
	typesNamed = listed("type", func(f []string) typeFacts {
		return typeFacts{f[0][0], f[1] == "t", f[2] == "t", named(f[3]), named(f[4])}
	})
	castsFrom  = listed("cast", func(f []string) castFacts { return castFacts{named(f[0]), f[1][0], f[2][0]} })
	classTypes = listed("class", func(f []string) Type { return named(f[0]) })

	// Operators returns the built-in operators of a name.
	Operators = listed("operator", readSignature)
	// Functions returns the functions of a name that PostgreSQL and its common extensions have.
	Functions = listed("function", readSignature)
)

func readSignature(f []string) Signature {
	s := Signature{
		Result: named(f[1]), Names: strings.Split(f[4], ","),
		Aggregate: strings.Contains(f[2], "a"), Variadic: strings.Contains(f[2], "v"), Extension: strings.Contains(f[2], "x"),
	}
	s.Defaults, _ = strconv.Atoi(f[3]) // empty means none
	comma := func(r rune) bool { return r == ',' }
	for param := range strings.FieldsFuncSeq(f[0], comma) {
		s.Params = append(s.Params, named(param))
	}
	for column := range strings.FieldsFuncSeq(f[5], comma) {
		name, formatted, _ := strings.Cut(column, ":")
		s.Columns = append(s.Columns, Column{name, named(formatted)})
	}
	return s
}

func named(formatted string) Type {
	base, array := strings.CutSuffix(formatted, "[]")
	return Type{Base: base, Array: array}
}

// IsBuiltin reports whether PostgreSQL or one of its common extensions has a type, named as Type.Base is.
func IsBuiltin(base string) bool { return len(typesNamed(base)) > 0 }

// IsExtensionType reports whether a built-in type is an extension's, and so does not hide a schema's own of that name.
func IsExtensionType(base string) bool { return IsBuiltin(base) && typesNamed(base)[0].extension }

var members = listed("member", func(f []string) string { return f[0] })

// ExtensionsWith lists the common extensions that have a "type", a "function" or an "operator" on two texts of some name.
func ExtensionsWith(kind, name string) []string {
	if found := members(kind + " " + name); found != nil || kind == "operator" || rowsIn(optional, kind+" "+name) == nil {
		return found
	}
	if postgisName().MatchString(name) {
		return []string{"postgis"}
	}
	return []string{"vector"}
}

// postgisName tells apart the two extensions that optional lists.
var postgisName = text.Pattern(`^(st_|geo|box|postgis_|gidx|spheroid)`)

// IsRecent reports whether PostgreSQL 14 lacks a function, so that a schema may well define its own.
func IsRecent(function string) bool { return strings.Contains(recentFunctions, " "+function+" ") }

const recentFunctions = " any_value array_reverse array_sample array_shuffle array_sort casefold crc32 crc32c date_add date_subtract " +
	"erf erfc gamma lgamma random_normal regexp_count regexp_instr regexp_like regexp_substr to_bin to_oct " +
	"uuid_extract_timestamp uuid_extract_version uuidv4 uuidv7 xmltext "

// ListsExtension reports whether all that SQL can name of an extension is among the built-ins.
func ListsExtension(name string) bool { return strings.Contains(listedExtensions, " "+name+" ") }

const listedExtensions = " btree_gin btree_gist citext cube earthdistance fuzzystrmatch hstore isn lo ltree pg_trgm pgcrypto plpgsql seg unaccent uuid-ossp "
