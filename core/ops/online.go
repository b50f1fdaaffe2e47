package ops

import (
	"slices"

	"example.com/retrofit/core/ddl"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

// online returns the steps that a function writes, to be a step's Online.
func (w *Script) online(write func(w *Script)) []Step {
	apart := newScript(w.Catalog)
	if write(apart); len(apart.steps) == 0 {
		return nil
	}
	return apart.finish()
}

// addOnline adds a constraint or index without blocking writes while the rows are read, if PostgreSQL has a way.
// adopted are the partitions' indexes that exist already.
func (w *Script) addOnline(e *schema.Element, adopted []*schema.Element, engine int) {
	table := w.Last(e.Parent)
	switch validity := e.Validity(); {
	case !table.Kind.Is(schema.AnyRelation), e.Kind == schema.KindExclusion, e.Key() != nil && e.Key().WithoutOverlaps:
	case validity == nil:
		w.indexOnline(e, adopted)
	case validity.NotEnforced, e.Kind == schema.KindForeignKey && table.IsPartitioned() && engine < 18:
	default:
		unchecked := e.Clone()
		unchecked.Validity().NotValid = true
		step := w.step(e, w.Add(unchecked, false))
		if w.addition(unchecked, step); len(step.Also) > 0 {
			step.SQL = w.politely(step)
		}
		if step.CommitAfter = true; !validity.NotValid {
			w.validate(e)
		}
	}
}

func (w *Script) validate(e *schema.Element) *Step {
	return w.step(e, w.F("%v VALIDATE CONSTRAINT %v", w.Alter(e.Parent), e)).imposing(w.Describe(e)).locking(ShareUpdateExclusive)
}

func (w *Script) indexOnline(e *schema.Element, adopted []*schema.Element) {
	switch {
	case slices.ContainsFunc(adopted, func(own *schema.Element) bool { return own.ID == e.ID }):
	case w.Last(e.Parent).IsPartitioned():
		// The parent's index holds no rows, and becomes valid once each partition's is attached to it.
		step := w.step(e, w.Add(e, true))
		if step.CommitAfter = true; e.Kind == schema.KindIndex {
			step.Lock = Share
		}
		for _, twin := range w.Copies(e) {
			w.indexOnline(twin, adopted)
			w.step(twin, w.AttachIndex(twin)).locking(AccessShare).CommitAfter = true
		}
	default:
		index := e
		if key := e.Key(); key != nil {
			index = e.Clone()
			index.Kind, index.Def = schema.KindIndex, &schema.Index{
				Keys: listed(new(pgsql.Composer), key.Columns).SQL(), Include: key.Include, Unique: true, NullsNotDistinct: key.NullsNotDistinct, Storage: key.Storage,
			}
		}
		step := w.step(e, w.Index(index, ddl.IndexStyle{Concurrently: true})).locking(ShareUpdateExclusive)
		if step.Scans, step.Alone = true, true; index.Index().Unique {
			step.Imposes = w.Describe(e)
		}
		if e.Key() != nil {
			w.step(e, w.keyOnIndex(e, e.Name)).CommitAfter = true
		}
	}
}

func (w *Script) keyOnIndex(key *schema.Element, index string) ddl.Text {
	return w.F("%v ADD CONSTRAINT %v %v USING INDEX %v%v", w.Alter(key.Parent), key, ddl.KeyWords(key.Kind), index, w.Deferral(key.Key().Deferral))
}

// notNullOnline has a validated check prove that a column holds no NULL, so that SET NOT NULL reads no row.
func (w *Script) notNullOnline(column *schema.Element) {
	proof := &schema.Element{Kind: schema.KindCheck, Parent: column.Parent, Name: "retrofit_not_null_" + column.ID.String()}
	w.step(column, w.F("%v ADD CONSTRAINT %v CHECK (%v IS NOT NULL) NOT VALID", w.Alter(column.Parent), proof, column)).CommitAfter = true
	check := w.validate(proof)
	check.Imposes, check.CommitAfter = w.PathOf(column)+" is NOT NULL", true
	set := w.setNotNull(column)
	set.Scans, set.Imposes = false, ""
	w.step(column, w.Drop(proof)).CommitAfter = true
}

// provesNotNull reports whether `column IS NOT NULL` means what NOT NULL does. For a row, it is about the fields.
func (w *Script) provesNotNull(column *schema.Element) bool {
	t := Underlying(w.Catalog, column.Column().Type)
	return column.Kind == schema.KindColumn && (t.Element == 0 || t.IsArray() || !w.Last(t.Element).Kind.Is(schema.KindComposite|schema.AnyRelation))
}

// politely wraps a statement that locks two tables. Clients may take them in either order, so it tries both,
// and lets go well before PostgreSQL would break a deadlock by failing one of them.
func (w *Script) politely(step *Step) ddl.Text {
	return ddl.Block(w.F(`
    SET LOCAL lock_timeout = '200ms';
    FOR attempt IN 1..30 LOOP
        BEGIN
            IF mod(attempt, 2) = 0 THEN LOCK TABLE %v IN %v MODE; END IF;
            %v;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF attempt = 30 THEN RAISE; END IF;
        END;
        PERFORM pg_sleep(0.1);
    END LOOP`, step.Also[0].Table, ddl.Text(step.Also[0].Lock.String()), step.SQL))
}
