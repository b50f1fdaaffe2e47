package data

import (
	"cmp"
	"slices"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/oplog"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/schema"
)

// Statement is one statement of DML, as its source has it.
type Statement struct {
	// Text ends in its semicolon; for COPY it goes on through the line that closes the rows.
	Text       string
	Place      diag.Place
	SearchPath []string
	Settings   Settings
	// FromDump says that the source is a whole database, and DDLFollows that it goes on to change the schema.
	FromDump, DDLFollows bool
	// AtAnchor says that it must run before any later op.
	AtAnchor bool
	// Shadowed are the names under which a temporary table hides one of the schema's.
	Shadowed []string
	// live says that the rows were read from a database, which therefore has them already.
	live bool
	// emptyTable stands in place of Text for a table that has no rows there.
	emptyTable schema.ID
}

// Options override the purpose that a statement would get. A label means a seed.
type Options struct {
	Purpose Purpose
	Label   string
}

// Check refuses options that name no band.
func (o Options) Check() error {
	switch {
	case o.Purpose != "" && !slices.Contains(Purposes, o.Purpose):
		return diag.Refuse(PurposeInvalid, "there is no purpose %q", string(o.Purpose)).WithHint("use ref, seed, transition, cleanse or unclassified")
	case o.Purpose == Seed && o.Label == "":
		return diag.Refuse(PurposeInvalid, "a seed needs a label").WithHint("pass --label NAME")
	case o.Label != "" && cmp.Or(o.Purpose, Seed) != Seed:
		return diag.Refuse(PurposeInvalid, "only a seed has a label").WithHint("leave out --purpose or --label")
	}
	return nil
}

// band is the one that the options name, if they name any.
func (o Options) band(otherwise Purpose) Band {
	if o.Label != "" {
		otherwise = Seed
	}
	return Band{cmp.Or(o.Purpose, otherwise), o.Label}
}

// Capture sets statements aside as records, anchored at marker ops.
type Capture struct {
	options Options
	isRef   func(*schema.Catalog, *schema.Element) bool
	files   []*newFile
	byKey   map[fileKey]*newFile
	seq     int
	// empty are the tables that a database has no rows in.
	empty []schema.ID

	// The rest is the marker that is being filled.
	marker *ops.MarkData
	anchor oplog.OpID
	fresh  []*newFile
	last   *newRecord
	head   *head
}

type fileKey struct {
	chain
	home           schema.ID
	path, settings string
}

// NewCapture starts a capture. isRef tells the tables that are declared reference data.
func NewCapture(options Options, isRef func(*schema.Catalog, *schema.Element) bool) *Capture {
	return &Capture{options: options, isRef: isRef, byKey: map[fileKey]*newFile{}}
}

// SetAside takes a run of statements that stand together between two ops, and appends their anchor.
func (c *Capture) SetAside(author *history.Author, run []Statement) error {
	for _, s := range run {
		if err := c.Add(author, s); err != nil {
			return err
		}
	}
	return c.Anchor(author)
}

// Add takes one statement. Anchor must follow before any op is appended.
func (c *Capture) Add(author *history.Author, given Statement) error {
	if err := c.options.Check(); err != nil {
		return err
	}
	if given.emptyTable != 0 {
		c.empty = append(c.empty, given.emptyTable)
		return nil
	}
	s := readFirst(given.Text, c.head)
	if s.Len() == 0 || s.Get(0).Is(`\`) {
		return diag.Refuse(NotData, "a data file holds only SQL, and no psql commands").At(given.Place).WithHint(`write \copy as COPY … FROM stdin`)
	}
	if err := refuseHiddenSetting(s, given.Place); err != nil {
		return err
	}
	catalog, sameHead := author.Catalog, s.head == c.head
	table := s.target(catalog, given.SearchPath)
	if len(s.table) == 1 && slices.Contains(given.Shadowed, s.table[0]) {
		table = nil
	}
	home := homeOf(catalog, table, given.SearchPath)
	if home == nil {
		return diag.Refuse(NotData, "there is no schema yet to file this statement under").At(given.Place).WithHint("pass --schema NAME")
	}
	if err := c.open(author, home); err != nil {
		return err
	}
	isLiteral := s.isLiteral()
	file := c.file(catalog, home, table, c.band(catalog, table, s, given, isLiteral), given)
	if len(file.records) == 0 {
		file.fills = s.loads() || s.verb == "truncate"
	}
	if n := len(file.records); n == 0 || file.records[n-1] != c.last {
		c.seq++
		c.last, sameHead = &newRecord{anchor: c.anchor, seq: c.seq}, false
		file.records = append(file.records, c.last)
	}
	c.head, c.last.statements = s.head, append(c.last.statements, given.Text)
	var tables []*schema.Element
	if table != nil && !sameHead {
		tables = append(tables, table)
	}
	if !isLiteral {
		tables = mentioned(catalog, given.SearchPath, s.text, schema.AnyRelation, tables)
	}
	c.know(catalog, tables)
	if !isLiteral || s.verb == "insert" && s.hasRows && mayCallOrCast(s.text[len(s.Text):]) {
		c.knowNames(catalog, namedIn(catalog, given.SearchPath, s.text))
	}
	return nil
}

// open makes sure that the marker being filled is one of a schema's.
func (c *Capture) open(author *history.Author, home *schema.Element) error {
	if c.marker != nil && c.marker.In != home.ID {
		if err := c.Anchor(author); err != nil {
			return err
		}
	}
	if c.marker == nil {
		c.marker, c.anchor = &ops.MarkData{In: home.ID}, oplog.NewOpID()
	}
	return nil
}

// homeOf returns the schema whose log gets a statement's anchor.
func homeOf(c *schema.Catalog, table *schema.Element, path []string) *schema.Element {
	if table != nil {
		return c.SchemaOf(table.ID)
	}
	for _, name := range append(slices.Clip(path), "public") {
		if home := c.FindSchema(name); home != nil {
			return home
		}
	}
	return cmp.Or(c.Children(0, schema.KindSchema)...)
}

func (c *Capture) band(catalog *schema.Catalog, table *schema.Element, s statement, given Statement, isLiteral bool) Band {
	switch {
	case c.options != Options{}:
		return c.options.band("")
	case table != nil && (isLiteral || s.verb == "setval") && c.isRef(catalog, table):
		return Band{Purpose: Ref}
	case given.FromDump:
		return Band{Seed, DumpLabel}
	// Later, a rename of the hidden table would be applied to the temporary one.
	case given.DDLFollows || given.AtAnchor || len(given.Shadowed) > 0 || s.changesRows() || s.Get(0).Is("lock"):
		return Band{Purpose: Transition}
	}
	return Band{Purpose: Unclassified}
}

func (c *Capture) file(catalog *schema.Catalog, home, table *schema.Element, band Band, given Statement) *newFile {
	key := fileKey{chain{Band: band}, home.ID, strings.Join(given.SearchPath, "\x00"), strings.Join(given.Settings.After(nil), "\x00")}
	if table != nil {
		key.table = table.ID
	}
	file := c.byKey[key]
	if file == nil {
		file = &newFile{Header: Header{TableID: key.table, Band: band, SearchPath: given.SearchPath, Settings: given.Settings}, schemaName: home.Name, live: given.live}
		file.IncludesTriggerEffects = given.FromDump && (band.Purpose == Seed || given.DDLFollows)
		if table != nil {
			file.Table, file.tableName = qualifiedName(catalog, table), table.Name
		}
		c.byKey[key], c.files, c.fresh = file, append(c.files, file), append(c.fresh, file)
	}
	return file
}

// know records the tables that the last record names, as they are now.
func (c *Capture) know(catalog *schema.Catalog, tables []*schema.Element) {
	for _, table := range tables {
		if !slices.ContainsFunc(c.last.shapes, func(s shape) bool { return s.id == table.ID }) {
			c.last.shapes = append(c.last.shapes, shapeOf(catalog, table))
			c.knowNames(catalog, typesIn(catalog, table))
		}
		if catalog.SchemaOf(table.ID).ID != c.marker.In && !slices.Contains(c.marker.Uses, table.ID) {
			c.marker.Uses = append(c.marker.Uses, table.ID)
		}
	}
}

// Anchor appends the marker op of the statements added since the last one.
func (c *Capture) Anchor(author *history.Author) error {
	if c.marker == nil {
		return nil
	}
	if _, err := author.AppendAct(ops.Act{ID: c.anchor, Op: c.marker}); err != nil {
		return err
	}
	for _, file := range c.fresh {
		file.log = author.Added()[len(author.Added())-1].Log
	}
	c.marker, c.fresh, c.last, c.head = nil, nil, nil, nil
	return nil
}

// IsEmpty reports whether nothing has been set aside.
func (c *Capture) IsEmpty() bool { return len(c.files) == 0 }
