package pgsql

import (
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// Code is SQL that PostgreSQL reads only when it runs, a routine's string body or an application's query,
// with its names bound to the elements of one catalog. Unlike schema.SQL it is never stored.
type Code struct {
	Text string
	Site CodeSite
	// Unresolved are the names that nothing in the catalog has, or that both a column and a variable have.
	Unresolved []Word
	// Unbound are the strings, and the names of unknown meaning, any of which may stand for an element.
	Unbound []Word

	catalog   *schema.Catalog
	fragments []*fragment
	// keys are the columns whose names become the keys of a JSON object or an hstore, or are read from one, or pass to a table that other code reads.
	keys []Use
}

// CodeSite is where some code runs.
type CodeSite struct {
	// Routine is the one whose body it is, or nil for an application's query.
	Routine *schema.Element
	// Path is the search path. Unless PathIsSet, it is a guess at the caller's.
	Path      []string
	PathIsSet bool
	// On is the relation that fires a trigger function, or 0 for one that no log holds.
	On schema.ID
	// Triggers are those that call the function on that relation, and Fired is every relation that has one.
	Triggers []*schema.Element
	Fired    []schema.ID
}

// Word is a name or a string at an offset of some code.
type Word struct {
	Text string
	At   int
	// Certain says that PostgreSQL will not find the name either: no extension or other schema can provide it.
	Certain bool
}

// Use is an element that some code names, at an offset.
type Use struct {
	ID schema.ID
	At int
	// Needed is false where the code can run without the element, as with one of the columns of a *.
	Needed bool
	// Paired says that the code does not name the column, but would put values in the wrong places without it.
	Paired bool
}

// BindCode binds a routine's body or a query. It never fails: what it cannot read is Unbound.
func BindCode(c *schema.Catalog, site CodeSite, text string) *Code {
	return bindCode(c, site, text, nil)
}

func bindCode(c *schema.Catalog, site CodeSite, text string, care map[int]caution) *Code {
	r := &codeReader{Code: &Code{Text: text, Site: site, catalog: c}, care: care, path: site.Path, tables: map[string]*rowShape{}}
	switch {
	case site.Routine == nil:
		r.Tokens = syntax.Tokenize(maskPlaceholders(text))
		r.sqlStatements(shown)
	case strings.EqualFold(site.Routine.Routine().Language, "sql"):
		r.Tokens = syntax.Tokenize(text)
		r.conflict = useColumn
		r.declareParams(false)
		if r.returnsRecord() {
			r.sqlStatements(shown)
		} else {
			r.sqlStatements(positional)
		}
	case strings.EqualFold(site.Routine.Routine().Language, "plpgsql"):
		r.plpgsql()
	default:
		r.Unbound = []Word{{Text: text}}
	}
	return r.Code
}

// Uses lists the elements that the code names.
func (c *Code) Uses() (uses []Use) {
	for _, f := range c.fragments {
		for _, ref := range f.sql.Refs {
			if ref.Target != 0 && ref.Form != sourceRef && ref.Form != outputRef {
				isTableName := ref.Form == labelRef && c.catalog.Last(ref.Target).Kind.Is(schema.AnyRelation)
				uses = append(uses, Use{ID: ref.Target, At: f.at + ref.At, Needed: !isTableName && !slices.Contains(f.optional, ref.At)})
			}
		}
		for _, field := range f.fields {
			for _, id := range field.columns {
				if id != 0 {
					uses = append(uses, Use{ID: id, At: f.at + field.at, Needed: true})
				}
			}
		}
		uses = append(append(uses, f.starred...), f.paired...)
	}
	return uses
}

// Mention returns an offset at which an element's name matters and cannot be followed: in a key, or as a word of an Unbound text.
func (c *Code) Mention(e *schema.Element) (at int, found bool) {
	if i := slices.IndexFunc(c.keys, func(key Use) bool { return key.ID == e.ID }); i >= 0 {
		return c.keys[i].At, true
	}
	for _, unbound := range c.Unbound {
		if at := IndexWord(unbound.Text, e.Name); at >= 0 {
			return unbound.At + at, true
		}
	}
	return 0, false
}

// HasWord reports whether a text holds a whole word, in any letter case. It looks in strings too, where dynamic SQL has its names.
func HasWord(text, word string) bool { return IndexWord(text, word) >= 0 }

// IndexWord returns the offset at which a text holds a whole word, in any letter case, or -1.
func IndexWord(text, word string) int {
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && (syntax.IsLetter(text[at]) || syntax.IsDigit(text[at]))
	}
	// The quotes in a name are doubled in SQL, so only what comes before them is looked for.
	if quote := strings.IndexAny(word, `"'`); quote > 0 {
		word = word[:quote]
	}
	for at := 0; word != "" && at+len(word) <= len(text); at++ {
		if text[at]|0x20 == word[0]|0x20 && !inWord(at-1) && !inWord(at+len(word)) && strings.EqualFold(text[at:at+len(word)], word) {
			return at
		}
	}
	return -1
}
