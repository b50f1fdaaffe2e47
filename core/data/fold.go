package data

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// folded is the rows that some statements leave in a table, worked out with no database.
type folded struct {
	*schema.Catalog
	table   *schema.Element
	columns []*schema.Element
	// rows hold each column's value as SQL; an empty one is the default.
	rows [][]string
}

func newFolded(c *schema.Catalog, table *schema.Element) *folded {
	return &folded{Catalog: c, table: table, columns: c.Columns(table.ID)}
}

func (f *folded) position(name string) int {
	return slices.IndexFunc(f.columns, func(e *schema.Element) bool { return e.Name == name })
}

// run applies a body that is spelled for the catalog. whole says that its ON CONFLICT meets no rows.
func (f *folded) run(body string, whole bool) error {
	var previous *head
	for stmt := range pgsql.Statements(body) {
		s := read(stmt, previous)
		previous = s.head
		var err error
		switch {
		case s.verb == "setval":
		case s.readable() && s.isLiteral():
			err = f.insert(s, whole)
		case s.verb == "truncate" && s.rest == s.Len():
			f.rows = nil
		case s.verbAt == 0 && (s.verb == "update" || s.verb == "delete"):
			err = f.change(s)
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
	tail := pgsql.Tokenize(s.eachRow(func(r row) {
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
	if err != nil || tail.Len() == 0 || tail.Get(0).Is("returning") || whole && before == 0 {
		return err
	}
	return f.settleConflicts(tail, before)
}

// settleConflicts knows DO NOTHING, and the DO UPDATE that takes columns from the new row.
func (f *folded) settleConflicts(tail pgsql.Tokens, before int) error {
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

// change knows UPDATE and DELETE with constants, on the rows where columns equal constants.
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
		if certain = certain && known; have == want {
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
	for t := range pgsql.Scan(strings.TrimPrefix(sql, "-")) {
		if tokens++; tokens > 1 || t.Kind != pgsql.StringToken && t.Kind != pgsql.NumberToken && !t.IsAny("true", "false") {
			return "", false
		}
	}
	return cell{text: sql, plain: tokens == 1}.value()
}

// isComparable reports whether values of some columns are equal just when their identities are.
func (f *folded) isComparable(positions []int) bool {
	return !slices.ContainsFunc(f.at(positions), func(e *schema.Element) bool {
		t := e.Column().Type
		if enum := f.Get(t.Element); enum != nil {
			return enum.Kind != schema.KindEnum || t.IsArray()
		}
		return t.IsArray() || !slices.Contains([]string{"smallint", "integer", "bigint", "text", "character varying", "character", "uuid"}, t.Parts().Base)
	})
}

// identity spells some of a row's values in one way; false if one is no constant.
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

// key returns the columns of the first key, the primary one first, that every row gives and ON CONFLICT can name.
func (f *folded) key() []int {
	for _, key := range slices.Concat(f.Children(f.table.ID, schema.KindPrimaryKey), f.Children(f.table.ID, schema.KindUnique|schema.KindIndex)) {
		var positions []int
		for _, id := range uniqueColumns(key) {
			positions = append(positions, f.position(f.Get(id).Name))
		}
		lacks := func(r []string) bool {
			return slices.ContainsFunc(positions, func(i int) bool { return r[i] == "" || strings.EqualFold(r[i], "null") })
		}
		if deferral := key.Deferral(); positions != nil && (deferral == nil || !deferral.Deferrable) && !slices.ContainsFunc(f.rows, lacks) {
			return positions
		}
	}
	return nil
}

// statements writes the rows as literal INSERTs. With a key, a row that is there already is brought up to date.
func (f *folded) statements(key []int, single bool) []string {
	var given []int
	var updates []string
	overriding := ""
	for i, column := range f.columns {
		if !slices.ContainsFunc(f.rows, func(r []string) bool { return r[i] != "" }) {
			continue
		}
		if given = append(given, i); column.Column().Identity == "always" {
			overriding = " OVERRIDING SYSTEM VALUE"
		} else if name := pgsql.Ident(column.Name); !slices.Contains(key, i) {
			updates = append(updates, name+" = excluded."+name)
		}
	}
	if given == nil {
		given = []int{0}
	}
	w := inserts{head: "INSERT INTO " + pgsql.Name(f.Catalog, f.table.ID) + " " + columnList(f.at(given)) + overriding + " VALUES", single: single}
	if key != nil {
		if w.tail = "\nON CONFLICT " + columnList(f.at(key)) + " DO NOTHING"; updates != nil {
			w.tail = strings.TrimSuffix(w.tail, "NOTHING") + "UPDATE SET " + strings.Join(updates, ", ")
		}
	}
	values := make([]string, len(given))
	for _, r := range f.rows {
		for i, position := range given {
			values[i] = cmp.Or(r[position], "DEFAULT")
		}
		w.add(values)
	}
	return w.statements()
}
