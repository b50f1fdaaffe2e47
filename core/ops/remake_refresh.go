package ops

import (
	"example.com/retrofit/core/pgsql/ddl"
	"example.com/retrofit/core/schema"
)

// noteFilled records whether a materialized view is populated, before it is dropped and recreated. A dump creates each
// one WITH NO DATA, so only the database knows; a session setting keeps the answer.
func (w *Script) noteFilled(e *schema.Element) {
	if _, noted := w.refills[e.ID]; noted || e.Kind != schema.KindMaterializedView {
		return
	}
	if w.refills == nil {
		w.refills = map[schema.ID]ddl.Text{}
	}
	w.refills[e.ID] = ""
	if e.View().NoData {
		setting := ddl.Literal("retrofit.filled_" + e.ID.String())
		w.refills[e.ID] = w.F("current_setting(%v)::boolean", setting)
		w.step(nil, ddl.Block(w.F("PERFORM set_config(%v, relispopulated::text, false) FROM pg_class WHERE oid = %v", setting, w.regclass(e.ID))))
	}
}

// refill refreshes such a view after it is recreated, if it was populated.
func (w *Script) refill(e *schema.Element) {
	wasFilled, noted := w.refills[e.ID]
	delete(w.refills, e.ID)
	if !noted || !e.View().NoData {
		return
	}
	refresh := w.F("REFRESH MATERIALIZED VIEW %v", e)
	if wasFilled != "" {
		refresh = ddl.Block(w.F("IF %v THEN %v; END IF", wasFilled, refresh))
	}
	w.readsTablesUnder(w.step(nil, refresh), e, map[schema.ID]bool{})
}

// refreshAsOwner refreshes a materialized view again if row security may hide from its owner the rows that the script's role put in
// it.
func (w *Script) refreshAsOwner(e *schema.Element) {
	if e == nil || e.Kind != schema.KindMaterializedView {
		return
	}
	step := w.step(nil, ddl.Housekeeping("former text := current_setting('row_security');", w.F(`
    IF EXISTS (SELECT FROM pg_class WHERE relrowsecurity) AND (SELECT relispopulated AND pg_get_userbyid(relowner) <> current_user FROM pg_class WHERE oid = %v) THEN
        SET LOCAL row_security = on;
        REFRESH MATERIALIZED VIEW %v;
        PERFORM set_config('row_security', former, true);
    END IF`, w.regclass(e.ID), e)))
	step.Purpose = "fill it with the rows that its owner may see"
}
