package ddl

import (
	"cmp"

	"example.com/retrofit/core/schema"
)

// Constraint is a constraint's definition, as CREATE TABLE and ADD take it.
func (w Writer) Constraint(e *schema.Element) Text {
	text := w.F("CONSTRAINT %v ", e)
	switch e.Kind {
	case schema.KindCheck:
		text += w.F("CHECK (%v)%v", e.Check().Expr, w.If(e.Check().NoInherit, " NO INHERIT"))
	case schema.KindForeignKey:
		text += w.foreignKey(e.ForeignKey())
	case schema.KindExclusion:
		index := e.Index()
		text += w.F("EXCLUDE %v(%v)%v%v", w.If(index.Method != "", "USING %v ", index.Method), index.Keys,
			w.indexParameters(index.Include, index.Storage), w.If(!index.Where.IsZero(), " WHERE (%v)", index.Where))
	default:
		key := e.Key()
		text += w.F("%v%v (%v%v)%v", KeyWords(e.Kind), w.If(key.NullsNotDistinct, " NULLS NOT DISTINCT"), key.Columns,
			w.If(key.WithoutOverlaps, " WITHOUT OVERLAPS"), w.indexParameters(key.Include, key.Storage))
	}
	if deferral := e.Deferral(); deferral != nil {
		text += w.Deferral(*deferral)
	}
	if validity := e.Validity(); validity != nil {
		text += w.If(validity.NotEnforced, " NOT ENFORCED") + w.If(validity.NotValid && !validity.NotEnforced, " NOT VALID")
	}
	return text
}

// KeyWords is PRIMARY KEY or UNIQUE.
func KeyWords(kind schema.Kind) Text {
	if kind == schema.KindPrimaryKey {
		return "PRIMARY KEY"
	}
	return "UNIQUE"
}

// Deferral formats what differs from NOT DEFERRABLE, after a space.
func (w Writer) Deferral(d schema.Deferral) Text {
	return w.If(d.Deferrable, " DEFERRABLE") + w.If(d.InitiallyDeferred, " INITIALLY DEFERRED")
}

func (w Writer) foreignKey(fk *schema.ForeignKey) Text {
	columns := func(ids []schema.ID) Text {
		last := len(ids) - 1
		if fk.Period {
			return w.F("%v, PERIOD %v", ids[:last], ids[last])
		}
		return w.F("%v", ids)
	}
	return w.F("FOREIGN KEY (%v) REFERENCES %v (%v)", columns(fk.Columns), fk.Table, columns(fk.References)) +
		w.If(fk.MatchFull, " MATCH FULL") +
		w.If(fk.OnUpdate != "", " ON UPDATE %v", Words(fk.OnUpdate)) +
		w.If(fk.OnDelete != "", " ON DELETE %v", Words(fk.OnDelete)) +
		w.If(len(fk.SetColumns) > 0, " (%v)", fk.SetColumns)
}

func (w Writer) indexParameters(include []schema.ID, s schema.Storage) Text {
	return w.If(len(include) > 0, " INCLUDE (%v)", include) + w.with(s.Options) +
		w.If(s.Tablespace != "", " USING INDEX TABLESPACE %v", s.Tablespace)
}

// IndexStyle is how an index is to be built.
type IndexStyle struct {
	Concurrently, Only, IfNotExists bool
	// Unnamed leaves the name to PostgreSQL.
	Unnamed bool
	// On, if set, is another table to build it on.
	On Text
}

// Index is the statement that creates an index.
func (w Writer) Index(e *schema.Element, style IndexStyle) Text {
	index := e.Index()
	name := w.If(style.IfNotExists, "IF NOT EXISTS ") + w.F("%v", e.Name)
	if style.Unnamed {
		name = HousekeepingMark
	}
	return w.F("CREATE %vINDEX %v%v ON %v%v", w.If(index.Unique, "UNIQUE "), w.If(style.Concurrently, "CONCURRENTLY "),
		name, w.If(style.Only, "ONLY "), cmp.Or(style.On, w.F("%v", e.Parent))) +
		w.If(index.Method != "", " USING %v", index.Method) + w.F(" (%v)", index.Keys) +
		w.If(len(index.Include) > 0, " INCLUDE (%v)", index.Include) +
		w.If(index.NullsNotDistinct, " NULLS NOT DISTINCT") + w.with(index.Options) +
		w.If(index.Tablespace != "", " TABLESPACE %v", index.Tablespace) +
		w.If(!index.Where.IsZero(), " WHERE %v", index.Where)
}

// Add is the statement that adds an index or a constraint; with only, not to a table's partitions.
func (w Writer) Add(e *schema.Element, only bool) Text {
	switch {
	case e.Kind == schema.KindIndex:
		return w.Index(e, IndexStyle{Only: only})
	case only:
		return w.AlterOnly(e.Parent) + " ADD " + w.Constraint(e)
	}
	return w.Alter(e.Parent) + " ADD " + w.Constraint(e)
}

// AttachIndex is the statement that makes a partition's index or key part of its parent's.
func (w Writer) AttachIndex(e *schema.Element) Text {
	return w.F("ALTER INDEX %v ATTACH PARTITION %v", w.Qualified(w.Last(e.AttachedTo)), w.Qualified(e))
}

// FreeName returns the statement, if it may need one, that goes before a foreign key is added. It renames the constraint
// of that name which PostgreSQL has made for a partition that another key points to.
func (w Writer) FreeName(e *schema.Element) []Text {
	if e.Kind != schema.KindForeignKey || !w.MayClashWithPartitions(e) {
		return nil
	}
	return []Text{Housekeeping("taken record;", w.F(`
    FOR taken IN SELECT c.oid, c.conrelid::regclass AS relation, c.conname FROM pg_constraint c JOIN pg_constraint parent ON parent.oid = c.conparentid
        WHERE c.conrelid = %v::regclass AND c.conname = %v AND parent.conrelid = c.conrelid
    LOOP EXECUTE format('ALTER TABLE %%s RENAME CONSTRAINT %%I TO %%I', taken.relation, taken.conname, 'fkey_' || taken.oid); END LOOP`,
		Literal(string(w.F("%v", e.Parent))), Literal(e.Name)))}
}
