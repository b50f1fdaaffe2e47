package ops

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/pgsql/syntax"
	"example.com/retrofit/core/schema"
)

// CastColumn changes a column's type, converting its values.
type CastColumn struct {
	On        schema.ID
	Type      schema.Type
	Collation string
	// Using gives the new value, and Down the old one from the new.
	Using, Down schema.SQL
	// WidensSequence gives a serial column's sequence the new type too.
	WidensSequence bool
	// RemakesExpressions drops and creates the column's checks and computed indexes. PostgreSQL would keep them with their
	// constants in the old type, as in price::numeric >= 0::numeric, which is not what the oplog says.
	RemakesExpressions bool
	// ResetsKeys takes out of the column's indexes the collations and operator classes that were its defaults. PostgreSQL
	// does not remember that they were named, and gives such keys those of the new type.
	ResetsKeys bool
	// guessed marks the reverse of a cast that has Using and no Down.
	guessed bool
}

func (*CastColumn) About() About {
	return About{"CastColumn", CategoryColumn, "Changes a column's type and converts its values. Views, policies, triggers, checks and computed indexes that read it are made again."}
}

func (*CastColumn) Rolling() Rolling {
	return inBoth("A widening cast runs in expand. Any other needs down=, and each version then sees its own values.")
}

func (o *CastColumn) rollingIn(r *Release) Rolling {
	return r.rollingOfCasts([]CastColumn{*o})
}

func (o *CastColumn) Slots(s *Slots) {
	s.Element("on", &o.On, schema.KindColumn, "the column")
	s.Type("type", &o.Type, "its new type")
	s.Collation(&o.Collation)
	s.SQL("using", &o.Using, pgsql.RowExpr, &o.On, "the new value, from the old row; left out, a cast that fails rather than cut text short")
	s.SQL("down", &o.Down, pgsql.RowExpr, &o.On, "the old value, from the new row, for migrate --down")
	s.Flag("widens_sequence", &o.WidensSequence, "the sequence of a serial column takes the new type too").internal()
	s.Flag("remakes_expressions", &o.RemakesExpressions, remakesExpressionsHelp).internal()
	s.Flag("resets_keys", &o.ResetsKeys, resetsKeysHelp).internal()
}

const (
	remakesExpressionsHelp = "checks and computed indexes are made again, so that their constants take the new type"
	resetsKeysHelp         = "index keys that name the old default collation or operator class take the new one"
)

func (o *CastColumn) Run(tx *Tx) error {
	if err := tx.castTogether([]CastColumn{*o}, func(back []CastColumn) Op { return &back[0] }); err != nil || !o.WidensSequence {
		return err
	}
	return o.widenSequences(tx)
}

// narrowerSequences returns the sequences that a column owns or takes its default from, and whose range is smaller than that of the
// column's new type.
func narrowerSequences(c *schema.Catalog, column schema.ID, to schema.Type) (narrower []*schema.Element, base string) {
	e := c.Get(column)
	parts := Underlying(c, to).Parts()
	base = parts.Base
	if base == "numeric" && parts.Modifiers == "" {
		base = "bigint"
	}
	limit, _ := schema.IntegerLimit(base)
	if e == nil || e.Column() == nil || parts.Array {
		return nil, base
	}
	for _, id := range slices.Concat(schema.IDs(c.Dependents(column, schema.KindSequence)), e.Uses()) {
		if sequence := c.Get(id); sequence.Kind == schema.KindSequence && !sequence.Sequence().Identity && !slices.Contains(narrower, sequence) {
			// A sequence that another column owns would outgrow that column if it were widened.
			own, _ := schema.IntegerLimit(sequence.Sequence().Type)
			if owner := sequence.Sequence().OwnedBy; own < limit && (owner == column || len(c.Dependents(id, schema.KindColumn)) == len(c.WithCopies(e))) {
				narrower = append(narrower, sequence)
			}
		}
	}
	return narrower, base
}

func (o *CastColumn) complete(c *schema.Catalog) {
	narrower, _ := narrowerSequences(c, o.On, o.Type)
	o.WidensSequence = len(narrower) > 0
	if e := c.Get(o.On); e != nil && e.Column() != nil {
		o.RemakesExpressions = len(expressionsTypedBy(c, e, o.Type)) > 0
		o.ResetsKeys = KeysNameDefaults(c, e)
	}
}

// KeysNameDefaults reports whether a cast of a column needs ResetsKeys.
func KeysNameDefaults(c *schema.Catalog, column *schema.Element) bool {
	return len(keysWithoutDefaults(c, column)) > 0
}

// keysWithoutDefaults returns the indexes that ResetsKeys changes, in the column's table and its descendants, as they become.
func keysWithoutDefaults(c *schema.Catalog, column *schema.Element) (changed []*schema.Element) {
	for _, member := range c.WithCopies(column) {
		for _, e := range c.Dependents(member.ID, schema.KindIndex|schema.KindExclusion) {
			if keys := pgsql.KeysWithoutDefaults(c, e.Index(), member.ID); keys.Text != e.Index().Keys.Text {
				e = e.Clone()
				e.Index().Keys = keys
				changed = append(changed, e)
			}
		}
	}
	return changed
}

// expressionsTypedBy returns the checks and indexes whose expressions read otherwise once a column has another type.
func expressionsTypedBy(c *schema.Catalog, column *schema.Element, to schema.Type) []*schema.Element {
	from := column.Column().Type
	_, fromInteger := schema.IntegerLimit(from.Parts().Base)
	_, toInteger := schema.IntegerLimit(to.Parts().Base)
	if from.SameBase(to) || fromInteger && toInteger {
		return nil
	}
	return slices.DeleteFunc(c.Dependents(column.ID, schema.KindCheck|schema.KindIndex|schema.KindExclusion), func(e *schema.Element) bool {
		index := e.Index()
		return index != nil && !index.Where.Mentions(column.ID) && index.Keys.PlainColumns() != nil
	})
}

func (o *CastColumn) widenSequences(tx *Tx) error {
	narrower, base := narrowerSequences(tx.Catalog, o.On, o.Type)
	for _, sequence := range narrower {
		if err := tx.do(&AlterSequence{On: sequence.ID, Settings: SequenceSettings{Type: base}}); err != nil {
			return err
		}
	}
	return nil
}

// castTogether casts columns of one table in one statement. reverse makes the inverse out of the casts back.
func (tx *Tx) castTogether(casts []CastColumn, reverse func(back []CastColumn) Op) error {
	var obstacles, columns []*schema.Element
	for _, o := range casts {
		e := tx.Get(o.On)
		if err := cmp.Or(tx.notOfView(e), tx.notInherited(e), o.check(tx, e)); err != nil {
			return err
		}
		if o.ResetsKeys {
			for _, index := range keysWithoutDefaults(tx.Catalog, e) {
				tx.edit(index.ID, func(e *schema.Element) { e.Index().Keys = index.Index().Keys })
			}
		}
		obstacles, columns = append(obstacles, o.obstacles(tx, e)...), append(columns, e)
	}
	tx.write(func(w *Script) {
		back := make([]CastColumn, len(casts))
		expected := make([]expectedColumn, len(casts))
		for i, o := range casts {
			expected[i] = o.expects(w, columns[i])
			old := columns[i].Column()
			back[i] = CastColumn{On: o.On, Type: old.Type, Collation: old.Collation, Using: o.Down, Down: o.Using,
				RemakesExpressions: o.RemakesExpressions, guessed: o.Down.IsZero() && o.computes(w, columns[i])}
		}
		tx.inverse(append([]Op{reverse(back)}, restoringStorage(w.Catalog, columns)...)...)
		w.stopAtChangedColumns(expected)
	})
	var reads []schema.SQL
	for _, o := range casts {
		reads = append(reads, o.Using)
	}
	defer tx.rewrites(columns[0].Parent, reads...)()
	writePlain := func(w *Script) {
		first := len(w.steps)
		for i, o := range casts {
			if !o.recomputes(tx, columns[i]) {
				o.writeStep(w, columns[i])
			}
		}
		w.joinAlters(first)
	}
	return tx.rebuilding(obstacles, func() error {
		tx.write(func(w *Script) {
			if tx.SwapsTwins {
				w.swapTwins(casts, columns, writePlain)
			} else {
				writePlain(w)
			}
		})
		for i, o := range casts {
			if err := o.retype(tx, columns[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// restoringStorage returns the ops that give columns their storage and compression again, since a cast resets those.
func restoringStorage(c *schema.Catalog, columns []*schema.Element) (restoring []Op) {
	for _, column := range columns {
		for _, member := range c.WithCopies(column) {
			if settings := member.Column().Settings.Inherited(); settings != nil {
				restoring = append(restoring, &SetOptions{On: member.ID, Set: settings})
			}
		}
	}
	return restoring
}

// recomputes reports whether a generated column must be recomputed, because its cast needs a USING and PostgreSQL
// allows none there.
func (o *CastColumn) recomputes(tx *Tx, e *schema.Element) bool {
	return !e.Column().Generated.IsZero() && newScript(tx.Catalog).explicitCast(e.Column().Type, o.Type) != ""
}

// obstacles returns what the script drops before the cast, and makes again after it.
func (o *CastColumn) obstacles(tx *Tx, e *schema.Element) (obstacles []*schema.Element) {
	for _, member := range tx.WithCopies(e) {
		obstacles = append(append(obstacles, tx.retypeObstacles(member)...), tx.ownCopies(member)...)
		// PostgreSQL would wrap the old default in a cast, or refuse. Setting it again gives the same default as a
		// snapshot.
		if !member.Column().Default.IsZero() && !member.Column().Type.SameBase(o.Type) {
			obstacles = append(obstacles, member)
		}
		// A twin's checks and indexes were made for the new type.
		if o.RemakesExpressions && !tx.SwapsTwins {
			obstacles = append(obstacles, expressionsTypedBy(tx.Catalog, member, o.Type)...)
		}
		// PostgreSQL would also build an index again without its annotations.
		for _, index := range tx.Dependents(member.ID, schema.KindIndex|schema.KindExclusion) {
			if len(index.Annotations) > 0 {
				obstacles = append(obstacles, index)
			}
		}
	}
	if o.recomputes(tx, e) {
		obstacles = append(obstacles, e)
	}
	return obstacles
}

func (o *CastColumn) retype(tx *Tx, e *schema.Element) error {
	for _, member := range tx.WithCopies(e) {
		tx.edit(member.ID, func(e *schema.Element) {
			e.Column().Type, e.Column().Collation = o.Type, o.Collation
			e.Column().Settings = e.Column().Settings.Without("storage", "compression")
		})
	}
	if e.Column().Identity == "" {
		return nil
	}
	return tx.silently(func() error {
		return tx.do(&AlterSequence{On: tx.OwnedSequence(e.ID).ID, Settings: SequenceSettings{Type: o.Type.Parts().Base}})
	})
}

func (o *CastColumn) check(tx *Tx, e *schema.Element) error {
	_, isInteger := schema.IntegerLimit(o.Type.Parts().Base)
	_, isSerial := o.Type.Serial()
	switch parent := tx.Get(e.Parent); {
	case isSerial:
		return tx.invalid(e, "cannot be cast to a serial type: use AddIdentity, or a sequence and SetDefault")
	case e.Column().Identity != "" && !isInteger:
		return tx.invalid(e, "is an identity column, so its type must be smallint, integer or bigint")
	case parent.Kind == schema.KindTable && parent.Table().PartitionBy.Mentions(e.ID):
		return tx.invalid(e, "is part of the partition key")
	case o.Using.IsZero() && reshufflesArray(tx.Catalog, e.Column().Type, o.Type):
		return tx.invalid(e, "holds an array of a composite type whose attributes change places, so it needs using=")
	case !(o.Using.IsZero() && o.Down.IsZero()) && (parent.Kind == schema.KindComposite || !e.Column().Generated.IsZero()):
		return tx.invalid(e, "stores no values of its own, so it takes no using= or down=")
	}
	return nil
}

// retypeObstacles returns the dependents under which PostgreSQL will not change a column's type.
func (tx *Tx) retypeObstacles(column *schema.Element) []*schema.Element {
	const kinds = schema.AnyView | schema.AnyRoutine | schema.KindTrigger | schema.KindPolicy | schema.KindColumn | schema.KindVerbatim
	return slices.DeleteFunc(tx.Dependents(column.ID, kinds), func(e *schema.Element) bool {
		return e.IsTypedTable() || e.Kind == schema.KindVerbatim && e.Verbatim().Class == "STATISTICS"
	})
}

// ownCopies returns a partition's indexes on a column that differ from plain copies of its parent's. A change of type
// would recreate them as plain copies.
func (tx *Tx) ownCopies(column *schema.Element) []*schema.Element {
	return slices.DeleteFunc(tx.Dependents(column.ID, schema.AnyIndexed), func(e *schema.Element) bool {
		if e.AttachedTo == 0 {
			return true
		}
		origin, table := tx.Get(e.AttachedTo), tx.Get(e.Parent).Table()
		commented := e.Comment != "" || e.Key() != nil && e.Key().IndexComment != ""
		return tx.HasPlainName(e) && e.Kind == origin.Kind && !commented && table.ReplicaIndex != e.ID && table.ClusterIndex != e.ID &&
			e.Storage().Tablespace == origin.Storage().Tablespace && slices.Equal(e.Storage().Options, origin.Storage().Options)
	})
}

// Recodes reports whether Using gives the column other values, rather than only casting it to the new type.
func (o *CastColumn) Recodes() bool {
	ts := syntax.Tokenize(o.Using.Text)
	isCast := ts.Get(1).Is("::") && ts.TypeEnd(2) == ts.Len() && schema.Type{Text: ts.Cut(2, ts.Len())}.Same(schema.Type{Text: o.Type.Text})
	isPlain := o.Using.Mentions(o.On) && (ts.Len() == 1 || isCast)
	return ts.Len() > 0 && !isPlain
}

// computes reports whether Using is anything other than the column itself, or its cast to a new type that holds every
// value.
func (o *CastColumn) computes(w *Script, e *schema.Element) bool {
	if o.Using.IsZero() {
		return false
	}
	ts := syntax.Tokenize(string(w.F("%v", o.Using)))
	if ts.Get(0).Name() != e.Name || ts.Len() > 1 && (!ts.Get(1).Is("::") || ts.TypeEnd(2) != ts.Len()) {
		return true
	}
	if ts.Len() == 1 {
		_, cut := o.cutsSpaces(w, e)
		return cut != ""
	}
	written := schema.Type{Text: ts.Cut(2, ts.Len())}.Parts()
	return written != (schema.Type{Text: pgsql.TypeName(w.Catalog, o.Type)}).Parts() ||
		Underlying(w.Catalog, o.Type).Parts().Modifiers != "" && Convert(w.Catalog, e.Column().Type, o.Type) > Widens
}

// cutsSpaces returns a column's value as text, and the condition under which PostgreSQL would drop its trailing spaces and report nothing.
func (o *CastColumn) cutsSpaces(w *Script, e *schema.Element) (value, cut ddl.Text) {
	source := Underlying(w.Catalog, e.Column().Type)
	from, to := source.Parts(), Underlying(w.Catalog, o.Type).Parts()
	length, err := strconv.Atoi(to.Modifiers)
	mayEndInSpace := isText(from) || slices.Contains(textLike, from.Base) || source.Element != 0 && w.Last(source.Element).Kind == schema.KindEnum
	value = w.F("%v%v", e, w.If(!isText(from), "::text"))
	switch {
	case err != nil || from.Array || to.Array || !mayEndInSpace || Convert(w.Catalog, e.Column().Type, o.Type) != MayFail:
	case to.Base == "character":
		cut = w.F("%v LIKE '%% '", value)
	case to.Base == "character varying":
		cut = w.F("char_length(%v) > %v", value, length)
	}
	return value, cut
}

func (o *CastColumn) using(w *Script, e *schema.Element) ddl.Text {
	switch value, cut := o.cutsSpaces(w, e); {
	case !o.Using.IsZero():
		return w.F(" USING %v", o.Using)
	case w.Last(e.Parent).Kind != schema.KindTable || !e.Column().Generated.IsZero():
		return ""
	case reshuffles(w.Catalog, e.Column().Type, o.Type):
		return " USING " + w.attributesByName(w.F("%v", e), e.Column().Type, o.Type)
	case cut != "":
		// A value that is too long by more than spaces is refused.
		return w.F(" USING CASE WHEN %[1]v THEN %[2]v || repeat('.', %[3]v) ELSE %[2]v END", cut, value, ddl.Text(Underlying(w.Catalog, o.Type).Parts().Modifiers))
	}
	cast := w.explicitCast(e.Column().Type, o.Type)
	return w.If(cast != "", " USING %v%v", e, cast)
}

func (o *CastColumn) writeStep(w *Script, e *schema.Element) {
	from, column, to := e.Column().Type, w.PathOf(e), pgsql.TypeName(w.Catalog, o.Type)
	step := w.step(e, w.F("%v TYPE %v%v", w.AlterColumn(e, false), w.ColumnType(&schema.Column{Type: o.Type, Collation: o.Collation}), o.using(w, e)))
	step.Frees = schema.IDs(w.WithCopies(e))
	w.inTypedTables(e, step)
	conversion, computes := Convert(w.Catalog, from, o.Type), o.computes(w, e)
	value := cmp.Or(ddl.Text(strings.TrimPrefix(string(o.using(w, e)), " USING ")), w.F("%v", e))
	w.rows.Sets = append(w.rows.Sets, Assignment{Column: e.ID, Value: value, Computes: computes, Exact: !computes && conversion <= Widens})
	step.Rewrites = computes || w.castRewrites(from, o.Type)
	// Checks on the column are validated again, and some indexes are built again.
	step.Scans = len(w.Dependents(e.ID, schema.KindCheck)) > 0 || w.rebuildsIndex(e, o.Type, o.Collation)
	w.retypesKeys(step, e)
	step.PrintsFloats = mayHoldFloats(w.Catalog, from) && slices.Contains(slices.Concat(stringTypes, textLike), Underlying(w.Catalog, o.Type).Parts().Base)
	switch {
	case o.guessed:
		step.Loses = "the old values of " + column + ": the cast had using= and no down=, so the new ones are only cast back"
	case computes:
		step.Loses = "whatever of " + column + " the expression does not keep"
	case conversion == Rounds && step.Rewrites:
		step.Loses = "whatever of " + column + " does not survive the conversion to " + to
	case from.Parts().Base == timeLadder[1] && o.Type.Parts().Base == timeLadder[2]:
		step.Loses = "the clock times in " + column + " that the session's TimeZone skips; the others are read as times in that zone"
	}
	if conversion >= MayFail && step.Rewrites {
		step.imposing("every value of " + column + " fits " + to)
	}
	if !from.SameBase(o.Type) {
		step.Breaks = "prepared statements that return " + column
	}
	o.warnOfCounter(w, e)
}

// warnOfCounter warns when a serial column gets a wider type and its sequence, as in PostgreSQL, does not.
func (o *CastColumn) warnOfCounter(w *Script, e *schema.Element) {
	sequence := w.OwnedSequence(e.ID)
	limit, _ := schema.IntegerLimit(o.Type.Parts().Base)
	if sequence != nil && !o.WidensSequence && !sequence.Sequence().Identity && sequence.Sequence().Max < limit {
		w.advisories = append(w.advisories, diag.Note(LeftBehind, "the cast of %s leaves its sequence %s ending at %d", w.PathOf(e), sequence.Name, sequence.Sequence().Max).
			WithHint("unless a later op does it: retrofit op add AlterSequence on=%s type=%s", sequence.Name, o.Type.Parts().Base))
	}
}
