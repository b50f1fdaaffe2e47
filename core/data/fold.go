package data

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// folded is the rows that some statements leave in a table, worked out with no database.
type folded struct {
	*schema.Catalog
	table   *schema.Element
	columns []*schema.Element
	// rows hold each column's value as SQL; an empty one is the default.
	rows [][]string
	// meetsRows is set once a statement has updated or deleted existing rows, or has an ON CONFLICT.
	meetsRows bool
	// settings are those under which the values are read.
	settings Settings
}

func newFolded(c *schema.Catalog, table *schema.Element) *folded {
	return &folded{Catalog: c, table: table, columns: c.Columns(table.ID)}
}

func (f *folded) family() family { return family{ddl.Writer{Catalog: f.Catalog}} }

func (f *folded) position(name string) int {
	return slices.IndexFunc(f.columns, func(e *schema.Element) bool { return e.Name == name })
}

// run applies a record's statements, which use the catalog's names. whole says that its ON CONFLICT never applies.
func (f *folded) run(body string, whole bool) error {
	var previous *head
	for stmt := range syntax.Statements(body) {
		s := read(stmt, previous)
		previous = s.head
		var err error
		switch {
		case s.verb == "setval":
		case s.readable() && s.isLiteral():
			err = f.insert(s, whole)
		case s.verb == "truncate" && s.rest == s.Len():
			f.rows, f.meetsRows = nil, true
		case s.verbAt == 0 && (s.verb == "update" || s.verb == "delete"):
			err, f.meetsRows = f.change(s), true
		default:
			err = errors.New("only a database can run it")
		}
		if err != nil {
			return errors.New(stmt.Place().Text + ": " + err.Error())
		}
	}
	return nil
}

func (f *folded) insert(s statement, whole bool) (err error) {
	var positions []int
	for _, column := range s.writes(f.Catalog, f.table) {
		if column == nil {
			return errors.New("the table lacks one of its columns")
		}
		positions = append(positions, f.position(column.Name))
	}
	before := len(f.rows)
	tail := syntax.Tokenize(s.eachRow(func(r row) {
		if len(r.cells) != len(positions) {
			err = errors.New("a row has the wrong number of values")
			return
		}
		values := make([]string, len(f.columns))
		for i, c := range r.cells {
			if !c.isDefault() {
				values[positions[i]] = c.sql()
			}
		}
		f.rows = append(f.rows, values)
	}))
	f.meetsRows = f.meetsRows || tail.Get(0).Is("on")
	if err != nil || tail.Len() == 0 || tail.Get(0).Is("returning") || whole && before == 0 {
		return err
	}
	return f.resolveConflicts(tail, before)
}

// resolveConflicts handles DO NOTHING, and a DO UPDATE that takes columns from the new row.
func (f *folded) resolveConflicts(tail syntax.Tokens, before int) error {
	key, do := f.key(), tail.Find(0, "do")
	if key == nil || !f.isComparable(key) || !tail.Match(0, "on", "conflict") ||
		do > 2 && !strings.EqualFold(tail.Cut(2, do), columnList(f.at(key))) {
		return errors.New("only a database can tell which rows conflict")
	}
	var taken []int
	for _, item := range tail.Items(min(do+3, tail.Len()), tail.Len()) {
		i, name := item[0], tail.Get(item[0]).Name()
		if item[1] != i+5 || !tail.Match(i+1, "=", "excluded", ".") || tail.Get(i+4).Name() != name || f.position(name) < 0 {
			return errors.New("only a database can work out its SET")
		}
		taken = append(taken, f.position(name))
	}
	rows, index := f.rows[:0], map[string][]string{}
	for i, r := range f.rows {
		id, _ := f.identity(r, key)
		if old := index[id]; old != nil && i >= before {
			for _, position := range taken {
				old[position] = r[position]
			}
			continue
		}
		rows, index[id] = append(rows, r), r
	}
	f.rows = rows
	return nil
}

// change handles UPDATE and DELETE whose values are constants, and whose conditions are column = constant.
func (f *folded) change(s statement) error {
	unknown := errors.New("only a database can tell what it changes")
	where := s.Until(s.rest, "where")
	var tested, set []int
	wanted, values := make([]string, len(f.columns)), make([]string, len(f.columns))
	pair := func(from, to int, positions *[]int, into []string) bool {
		position, value := f.position(s.Get(from).Name()), s.Cut(from+2, to)
		*positions = append(*positions, position)
		if _, isConstant := constant(value); position < 0 || !s.Get(from+1).Is("=") || into[position] != "" || !isConstant && !strings.EqualFold(value, "null") {
			return false
		}
		into[position] = value
		return true
	}
	for from := where + 1; from < s.Len(); from = s.Until(from, "and") + 1 {
		if !pair(from, s.Until(from, "and"), &tested, wanted) {
			return unknown
		}
	}
	if s.verb == "update" != s.Get(s.rest).Is("set") || s.verb == "delete" && s.rest != where || !f.isComparable(tested) {
		return unknown
	}
	for _, item := range s.Items(s.rest+1, where) {
		if !pair(item[0], item[1], &set, values) {
			return unknown
		}
	}
	want, certain := f.identity(wanted, tested)
	f.rows = slices.DeleteFunc(f.rows, func(r []string) bool {
		have, known := f.identity(r, tested)
		certain = certain && known
		if have == want {
			for _, position := range set {
				r[position] = values[position]
			}
		}
		return have == want && s.verb == "delete"
	})
	if !certain {
		return unknown
	}
	return nil
}

// constant returns the value of SQL that is one string, number or boolean.
func constant(sql string) (string, bool) {
	tokens := 0
	for t := range syntax.Scan(strings.TrimPrefix(sql, "-")) {
		tokens++
		if tokens > 1 || t.Kind != syntax.StringToken && t.Kind != syntax.NumberToken && !t.IsAny("true", "false") {
			return "", false
		}
	}
	return cell{text: sql, plain: tokens == 1}.value()
}

// isComparable reports whether two values of some columns are equal exactly when identity gives the same text for both.
func (f *folded) isComparable(positions []int) bool {
	return !slices.ContainsFunc(f.at(positions), func(e *schema.Element) bool {
		t := e.Column().Type
		if enum := f.Get(t.Element); enum != nil {
			return enum.Kind != schema.KindEnum || t.IsArray()
		}
		return t.IsArray() || !slices.Contains([]string{"smallint", "integer", "bigint", "text", "character varying", "character", "uuid"}, t.Parts().Base)
	})
}

// identity returns some of a row's values in a canonical form, and false if one is not a constant.
func (f *folded) identity(r []string, positions []int) (string, bool) {
	var id strings.Builder
	known := true
	for _, i := range positions {
		value, isConstant := constant(r[i])
		known = known && isConstant
		switch base := f.columns[i].Column().Type.Parts().Base; base {
		case "smallint", "integer", "bigint":
			n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			value, known = strconv.FormatInt(n, 10), known && err == nil
		case "uuid":
			value = strings.ToLower(strings.ReplaceAll(strings.Trim(value, "{}"), "-", ""))
		case "character":
			value = strings.TrimRight(value, " ")
		}
		id.WriteString(value + "\x00")
	}
	return id.String(), known
}

func (f *folded) at(positions []int) []*schema.Element {
	columns := make([]*schema.Element, len(positions))
	for i, position := range positions {
		columns[i] = f.columns[position]
	}
	return columns
}

// keys returns the columns of each key that ON CONFLICT can name, the primary one first.
func (f *folded) keys() (keys [][]int) {
	for _, key := range slices.Concat(f.Children(f.table.ID, schema.KindPrimaryKey), f.Children(f.table.ID, schema.KindUnique|schema.KindIndex)) {
		var positions []int
		for _, id := range arbiterColumns(key) {
			positions = append(positions, f.position(f.Get(id).Name))
		}
		if deferral := key.Deferral(); positions != nil && (deferral == nil || !deferral.Deferrable) {
			keys = append(keys, positions)
		}
	}
	return keys
}

// key returns the first of those that every row gives.
func (f *folded) key() []int {
	for _, key := range f.keys() {
		lacks := func(r []string) bool {
			return slices.ContainsFunc(key, func(i int) bool { return r[i] == "" || strings.EqualFold(r[i], "null") })
		}
		if !slices.ContainsFunc(f.rows, lacks) {
			return key
		}
	}
	return nil
}
