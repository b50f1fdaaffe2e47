package data

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// loadPlan is what must happen to the statements that share one head of an INSERT or COPY.
type loadPlan struct {
	head  *head
	table *schema.Element
	// columns are those that the values go to, as they were then; nil for one that was unknown.
	columns []*schema.Element
	// Each of these has an item for each of the columns.
	shed, required, hasNoDefault []bool
	labels                       []map[string]*schema.Element
	keys                         []*newKey
	// text is the new head.
	text        string
	expressions map[string]string
	// values is room for one mended row.
	values []string
}

// newKey is a unique key that did not exist when the rows were captured.
type newKey struct {
	*schema.Element
	positions []int
	seen      map[uint64]bool
}

func (m *mender) planLoad(s statement, table *schema.Element) {
	if m.plan != nil && m.plan.head == s.head && (s.list != 0 || len(m.plan.columns) == s.width(len(m.plan.columns))) {
		return
	}
	p := &loadPlan{head: s.head, table: table, text: s.Text, columns: s.writes(m.then, table), expressions: map[string]string{}}
	if m.plan = p; m.loaded == nil {
		m.loaded = map[schema.ID]bool{}
	}
	for _, column := range p.columns {
		if column != nil {
			m.loaded[column.ID] = true
		}
	}
	p.shed, p.required, p.hasNoDefault = make([]bool, len(p.columns)), make([]bool, len(p.columns)), make([]bool, len(p.columns))
	p.labels = make([]map[string]*schema.Element, len(p.columns))
	if m.same {
		return
	}
	for i, was := range p.columns {
		if p.shed[i] = m.isShed(was); p.shed[i] || was == nil {
			continue
		}
		m.compare(was)
		if is := m.now.Get(was.ID); is != nil {
			p.required[i] = is.Column().NotNull && !was.Column().NotNull
			p.hasNoDefault[i] = needsValue(m.now, is) && !needsValue(m.then, was)
			p.labels[i] = m.changedLabels(was.Column().Type)
		}
	}
	if len(p.columns) > 0 && !slices.Contains(p.shed, false) {
		m.faults.add("every column that it gives to %s was dropped", table.Name)
	}
	m.checkOmitted(p)
	m.findNewKeys(p)
}

// writes returns the columns that a statement gives values to: those listed, or else the table's first.
func (s statement) writes(c *schema.Catalog, table *schema.Element) []*schema.Element {
	if s.list == 0 {
		columns := implied(c, table.ID, s.verb)
		return columns[:min(s.width(len(columns)), len(columns))]
	}
	columns := make([]*schema.Element, len(s.columns))
	for i, name := range s.columns {
		columns[i] = c.Child(table.ID, schema.KindColumn, name)
	}
	return columns
}

func implied(c *schema.Catalog, table schema.ID, verb string) []*schema.Element {
	return slices.DeleteFunc(c.Columns(table), func(e *schema.Element) bool { return verb == "copy" && !e.Column().Generated.IsZero() })
}

// width counts the values in a row, where the text shows it.
func (s statement) width(otherwise int) int {
	if s.verb == "insert" && s.hasRows {
		width, depth := 1, 0
		for t := range pgsql.Scan(s.text[len(s.Text):]) {
			if depth += nesting(t); depth == 0 && t.Kind != pgsql.CommentToken {
				break
			} else if depth == 1 && t.Is(",") {
				width++
			}
		}
		return width
	}
	if s.Match(s.rest, "default", "values") {
		return 0
	}
	if items := s.selectList(); s.verb == "insert" && items != nil {
		return len(items)
	}
	return otherwise
}

// needsValue reports whether a row that leaves a column out is rejected.
func needsValue(c *schema.Catalog, e *schema.Element) bool {
	column := e.Column()
	notNull, hasDefault := column.NotNull, !column.Default.IsZero() || column.Identity != "" || !column.Generated.IsZero()
	if domain := c.Get(column.Type.Element); domain != nil && domain.Kind == schema.KindDomain && !column.Type.IsArray() {
		notNull, hasDefault = notNull || domain.Column().NotNull, hasDefault || !domain.Column().Default.IsZero()
	}
	return notNull && !hasDefault
}

func (p *loadPlan) position(id schema.ID) int {
	return slices.IndexFunc(p.columns, func(e *schema.Element) bool { return e != nil && e.ID == id })
}

func (m *mender) checkOmitted(p *loadPlan) {
	for _, is := range m.now.Columns(p.table.ID) {
		was := m.then.Get(is.ID)
		if needsValue(m.now, is) && p.position(is.ID) < 0 && (was == nil || was.Parent != is.Parent || !needsValue(m.then, was)) {
			m.faults.add("%s is NOT NULL and has no default, and the rows give it no value", m.now.Describe(is))
		}
	}
}

// changedLabels returns, by their old names, the values of an enum that are renamed or gone.
func (m *mender) changedLabels(t schema.Type) map[string]*schema.Element {
	for e := m.then.Get(t.Element); e != nil && e.Kind == schema.KindDomain; e = m.then.Get(t.Element) {
		t = e.Column().Type
	}
	var labels map[string]*schema.Element
	for _, was := range m.then.Children(t.Element, schema.KindEnumValue) {
		if is := m.now.Get(was.ID); is == nil || is.Name != was.Name {
			if labels == nil {
				labels = map[string]*schema.Element{}
			}
			labels[was.Name] = was
		}
	}
	return labels
}

func (m *mender) findNewKeys(p *loadPlan) {
	for _, key := range m.now.Children(p.table.ID, schema.AnyKey|schema.KindIndex) {
		columns := uniqueColumns(key)
		if columns == nil || m.then.Get(key.ID) != nil {
			continue
		}
		k := &newKey{Element: key, seen: map[uint64]bool{}}
		for _, id := range columns {
			k.positions = append(k.positions, p.position(id))
		}
		if !slices.Contains(k.positions, -1) {
			p.keys = append(p.keys, k)
		}
	}
}

// uniqueColumns returns the columns that a key or an index keeps unique over all rows, or nil.
func uniqueColumns(e *schema.Element) []schema.ID {
	if key := e.Key(); key != nil && !key.WithoutOverlaps {
		return key.Columns
	}
	if index := e.Index(); index != nil && index.Unique && index.Where.IsZero() {
		return index.Keys.PlainColumns()
	}
	return nil
}

// headEdits mends the column list of a load, and lets it write an identity column. With rename it spells names for now.
func (m *mender) headEdits(s statement, rename bool) (edits []edit) {
	p, items := m.plan, s.Items(s.list+1, s.rest-1)
	var names []string
	listed, overrides := slices.Contains(p.shed, true), false
	order := implied(m.now, p.table.ID, s.verb)
	for i, was := range p.columns {
		if p.shed[i] {
			continue
		}
		name, is := "", was
		if s.list != 0 {
			name = s.Cut(items[i][0], items[i][1])
		} else {
			name, listed = pgsql.Ident(was.Name), listed || i >= len(order) || order[i].ID != was.ID
		}
		if was != nil && m.now.Get(was.ID) != nil {
			is = m.now.Get(was.ID)
			overrides = overrides || is.Column().Identity == "always" && was.Column().Identity != "always"
		}
		if rename && is != nil && is.Name != was.Name {
			if listed = listed || s.list != 0; s.list != 0 {
				name = pgsql.Ident(is.Name) + name[len(s.Get(items[i][0]).Text):]
			} else {
				name = pgsql.Ident(is.Name)
			}
		}
		names = append(names, name)
	}
	list := "(" + strings.Join(names, ", ") + ")"
	switch {
	case s.list != 0 && listed:
		edits = append(edits, s.replace(s.list, s.rest, list))
	case s.list == 0 && (listed || s.verb == "copy" && len(order) != len(names)):
		m.repairs.add("the columns of %s are listed, since they are no longer those that the rows were written for", p.table.Name)
		edits = append(edits, s.replace(s.rest, s.rest, " "+list))
	}
	if overrides && !s.overrides() {
		m.repairs.add("the rows keep their ids, though %s now generates its own", p.table.Name)
		edits = append(edits, s.replace(s.rest, s.rest, " OVERRIDING SYSTEM VALUE"))
	}
	return edits
}

// mendRows mends INSERT … VALUES or COPY, one of count statements in the record.
func (m *mender) mendRows(s statement, stmt pgsql.Stmt, out *rewriter, count int) {
	p := m.plan
	if _, planned := p.expressions[""]; !planned && !m.same {
		var edits []edit
		if p.expressions[""] = ""; m.compare(p.table) {
			edits = append(edits, s.replace(s.tableAt, s.tableEnd, pgsql.Name(m.now, p.table.ID)))
		}
		p.text = apply(s.Text, append(edits, m.headEdits(s, true)...))
		out.growth = max(0, count*(len(p.text)-len(s.Text)))
	}
	if p.text != s.Text {
		out.replace(stmt.At, stmt.At+len(s.Text), p.text)
	}
	looksAtCells := slices.Contains(p.shed, true) || slices.Contains(p.required, true) || p.keys != nil ||
		slices.ContainsFunc(p.labels, func(labels map[string]*schema.Element) bool { return labels != nil })
	base, separator := stmt.At, ", "
	switch {
	case !s.readable():
		if options := s.Cut(s.rest+2, s.Len()); slices.Contains(p.shed, true) || p.text != s.Text && strings.Contains(strings.ToLower(options), "force") ||
			slices.ContainsFunc(p.labels, func(labels map[string]*schema.Element) bool { return labels != nil }) {
			m.faults.add("the rows of a COPY with options cannot be rewritten")
		}
		return
	case s.verb == "copy" && !looksAtCells:
		return
	case s.verb == "copy":
		base, separator = stmt.At+len(stmt.Text), "\t"
		base += strings.IndexByte(out.text[base:], '\n') + 1
	}
	var repeated *newKey
	tail := s.eachRow(func(r row) {
		changed, values := false, p.values[:0]
		for i, c := range r.cells {
			if i < len(p.shed) && p.shed[i] {
				changed = true
				continue
			}
			text := m.mendCell(c, i)
			values, changed = append(values, text), changed || text != c.text
		}
		for _, key := range p.keys {
			if key.repeats(r.cells) {
				repeated = key
			}
		}
		if p.values = values; changed && !m.same {
			out.replace(base+r.at, base+r.end, strings.Join(values, separator))
		}
	})
	if repeated != nil && tail == "" {
		m.faults.add("two of the rows are the same under %s", m.now.Describe(repeated.Element))
	}
	if tail != "" {
		if mended := m.mendTail(s, tail); mended != tail && !m.same {
			out.replace(stmt.At+len(s.text)-len(tail), stmt.At+len(s.text), mended)
		}
	}
}

func (m *mender) mendCell(c cell, i int) string {
	p := m.plan
	if i >= len(p.columns) || p.columns[i] == nil {
		return c.text
	}
	if p.required[i] && c.isNull() || p.hasNoDefault[i] && c.isDefault() {
		m.faults.add("%s is NOT NULL now, and a row gives it no value", m.then.Describe(p.columns[i]))
	}
	if !c.plain {
		m.onlyRows = m.onlyRows && !strings.Contains(strings.ToLower(c.text), "select")
		if m.verbose || mentioned(m.then, m.path, c.text, schema.AnyRelation|schema.AnyType, nil) != nil {
			c.text = m.remembering(c.text, func() string { return strings.TrimPrefix(m.rebind("SELECT "+c.text, false), "SELECT ") })
		}
	}
	if p.labels[i] == nil {
		return c.text
	}
	value, isConstant := c.value()
	if label := p.labels[i][value]; label != nil && isConstant {
		if m.compare(label) {
			return c.holding(m.now.Get(label.ID).Name).text
		}
	} else if !isConstant || p.columns[i].Column().Type.IsArray() {
		for _, name := range slices.Sorted(maps.Keys(p.labels[i])) {
			if label := p.labels[i][name]; c.mayHold(name) {
				m.faults.add("%s has changed, and a value of %s that holds it is no plain constant", m.then.Describe(label), p.columns[i].Name)
			}
		}
	}
	return c.text
}

// remembering spares the parser a piece of SQL that rows repeat.
func (m *mender) remembering(text string, mend func() string) string {
	mended, known := m.plan.expressions[text]
	if !known {
		mended = mend()
		m.plan.expressions[text] = mended
	}
	return mended
}

// mendTail mends ON CONFLICT and RETURNING, by binding them in a statement that has no rows.
func (m *mender) mendTail(s statement, tail string) string {
	return m.remembering(tail, func() string {
		end := s.rest
		if s.list != 0 {
			end = s.list
		}
		const stub = " DEFAULT VALUES"
		h := readHead("INSERT INTO " + s.Cut(s.tableAt, end) + stub + " " + tail)
		text := m.rebind(apply(h.Text, m.shedAssignments(h, m.plan.table)), false)
		if text == h.Text {
			return tail
		}
		h = readHead(text)
		return strings.TrimPrefix(text[h.Get(h.rest+1).End():], " ")
	})
}

var keySeed = maphash.MakeSeed()

func (k *newKey) repeats(cells []cell) bool {
	var hash maphash.Hash
	hash.SetSeed(keySeed)
	for _, i := range k.positions {
		if i >= len(cells) {
			return false
		}
		value, isConstant := cells[i].value()
		if !isConstant {
			return false
		}
		hash.WriteString(value)
		hash.WriteByte(0)
	}
	seen := k.seen[hash.Sum64()]
	k.seen[hash.Sum64()] = true
	return seen
}
