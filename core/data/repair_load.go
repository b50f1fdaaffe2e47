package data

import (
	"slices"
	"strings"

	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// loadPlan is what must happen to the statements that share one head of an INSERT or COPY.
type loadPlan struct {
	head  *head
	table *schema.Element
	// columns are those that the values go to, as they were then; nil for one that was unknown.
	columns []*schema.Element
	// Each of these has an item for each of the columns.
	omit, required, hasNoDefault []bool
	labels                       []map[string]*schema.Element
	ambiguities                  [][]ambiguity
	defaults                     []*oldValue
	// added are the columns that the rows leave out, and must now give.
	added []oldValue
	keys  []*newKey
	// text is the head of the statement, and once formatted is set the repaired head.
	text        string
	formatted   bool
	expressions map[string]string
	// values is a reusable buffer for one repaired row.
	values []string
}

func (m *repairer) planLoad(s statement, table *schema.Element) {
	if m.plan != nil && m.plan.head == s.head && (s.list != 0 || len(m.plan.columns) == s.width(len(m.plan.columns))) {
		return
	}
	p := &loadPlan{head: s.head, table: table, text: s.Text, columns: s.writes(m.then, table), expressions: map[string]string{}}
	m.plan = p
	if m.loaded == nil {
		m.loaded = map[schema.ID]bool{}
	}
	for _, column := range p.columns {
		if column != nil {
			m.loaded[column.ID] = true
		}
	}
	p.omit, p.required, p.hasNoDefault = make([]bool, len(p.columns)), make([]bool, len(p.columns)), make([]bool, len(p.columns))
	p.labels, p.defaults = make([]map[string]*schema.Element, len(p.columns)), make([]*oldValue, len(p.columns))
	p.ambiguities = make([][]ambiguity, len(p.columns))
	if m.same {
		return
	}
	m.byCell = s.readable()
	defer func() { m.byCell = false }()
	for i, was := range p.columns {
		p.omit[i] = m.isOmittable(was)
		if p.omit[i] || was == nil {
			continue
		}
		m.compare(was)
		if is := m.now.Get(was.ID); is != nil {
			p.required[i] = is.Column().NotNull && !was.Column().NotNull
			p.hasNoDefault[i] = needsValue(m.now, is) && !needsValue(m.then, was)
			p.labels[i] = m.changedLabels(was.Column().Type)
			if ops.Convert(m.now, was.Column().Type, is.Column().Type) < ops.MayFail {
				p.ambiguities[i] = m.ambiguities(was, is)
			}
		}
	}
	if len(p.columns) > 0 && !slices.Contains(p.omit, false) {
		m.faults.add("every column that it gives to %s was dropped", table.Name)
	}
	m.planOmitted(p, s)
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
		for t := range syntax.Scan(s.text[len(s.Text):]) {
			depth += nesting(t)
			if depth == 0 && t.Kind != syntax.CommentToken {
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

func (p *loadPlan) position(id schema.ID) int {
	return slices.IndexFunc(p.columns, func(e *schema.Element) bool { return e != nil && e.ID == id })
}

// changedLabels returns, by their old names, the values of an enum that are renamed or gone.
func (m *repairer) changedLabels(t schema.Type) map[string]*schema.Element {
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

// headEdits repairs the column list of a load, and lets it write an identity column. With rename it formats names for now.
func (m *repairer) headEdits(s statement, rename bool) (edits []edit) {
	p, items := m.plan, s.Items(s.list+1, s.rest-1)
	var names []string
	listed, overrides := slices.Contains(p.omit, true) || p.added != nil, false
	order := implied(m.now, p.table.ID, s.verb)
	for i, was := range p.columns {
		if p.omit[i] {
			continue
		}
		var name string
		is := was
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
			if s.list != 0 {
				// A subscript or a field may follow the name.
				name, listed = pgsql.Ident(is.Name)+name[len(s.Get(items[i][0]).Text):], true
			} else {
				name = pgsql.Ident(is.Name)
			}
		}
		names = append(names, name)
	}
	if rename {
		for _, old := range p.added {
			names = append(names, pgsql.Ident(old.column.Name))
		}
	}
	list := "(" + strings.Join(names, ", ") + ")"
	switch {
	case s.list != 0 && listed:
		edits = append(edits, s.replace(s.list, s.rest, list))
	case s.list == 0 && len(names) > 0 && (listed || s.verb == "copy" && len(order) != len(names)):
		m.repairs.add("the columns of %s are listed, since they are no longer those that the rows were written for", p.table.Name)
		edits = append(edits, s.replace(s.rest, s.rest, " "+list))
	}
	if overrides && !s.overrides() {
		m.repairs.add("the rows keep their ids, though %s now generates its own", p.table.Name)
		edits = append(edits, s.replace(s.rest, s.rest, " OVERRIDING SYSTEM VALUE"))
	}
	return edits
}
