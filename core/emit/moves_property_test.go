package emit_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/emit"
	"example.com/retrofit/core/emit/rehearse"
	"example.com/retrofit/core/history"
	"example.com/retrofit/core/ops"
	"example.com/retrofit/core/pgsql"
	"example.com/retrofit/core/schema"
)

const store = `
CREATE TYPE "Größe" AS ENUM ('S', 'it''s big', 'spare');
CREATE TABLE "Käufer" (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "e mail" text NOT NULL UNIQUE, "select" integer CHECK ("select" >= 0),
    "a""b" varchar(12) DEFAULT 'none', size "Größe", boss bigint REFERENCES "Käufer", extra jsonb
);
CREATE TABLE orders (
    no serial PRIMARY KEY, buyer bigint REFERENCES "Käufer" ON DELETE CASCADE, year integer NOT NULL, total numeric(8,2),
    "备注" text, tags text[], gross numeric GENERATED ALWAYS AS (total * 1.25) STORED
);
CREATE INDEX ON orders (buyer);
CREATE TABLE cards (holder bigint PRIMARY KEY REFERENCES "Käufer", pin smallint, found boolean);
CREATE TABLE heap (n integer, t text, outlet real);
CREATE TABLE pile (t text, outlet real, n integer);
COMMENT ON COLUMN orders."备注" IS 'free text';
GRANT SELECT ON "Käufer", orders TO reader;
CREATE VIEW everyone AS SELECT * FROM "Käufer";
CREATE VIEW sales AS SELECT k."e mail", year, sum(total) AS total, count("备注") FROM orders JOIN "Käufer" k ON k.id = buyer GROUP BY 1, 2;
CREATE VIEW pins AS SELECT pin, (SELECT count(*) FROM heap WHERE n = pin) AS hits FROM cards;
CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE EXCEPTION 'fired' USING ERRCODE = 'XX000'; END $$;
CREATE TRIGGER spoil BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION spoil();`

const storeRows = `
INSERT INTO "Käufer" ("e mail", "select", "a""b", size, boss, extra) VALUES
    ('zoë@x', 1, NULL, 'S', NULL, '{"a": [1]}'), ('李@x', NULL, E'back\\slash', NULL, 1, NULL), ('o''n@x', 1, '', 'it''s big', 1, 'null'), ('🙂', 7, NULL, 'S', 3, NULL);
INSERT INTO orders (buyer, year, total, "备注", tags) VALUES
    (1, 1999, 1.50, NULL, '{a,NULL}'), (2, 2021, NULL, '$$ -- ;', '{}'), (3, 2021, 1.50, 'x ', NULL), (4, 2030, 0, NULL, NULL), (4, 2030, 0, NULL, NULL);
INSERT INTO cards VALUES (1, 1, NULL), (2, NULL, NULL), (3, 1, true), (4, 2, false);
INSERT INTO pile VALUES ('a', 0.1, 7), ('z', 1, 3);
INSERT INTO heap VALUES (1, 'a', 0.1), (1, 'a', 0.1), (NULL, NULL, NULL), (NULL, NULL, NULL), (2, 'é', 'NaN');`

func (d *dice) name() string {
	d.names++
	return fmt.Sprint(oneOf(d, "t", "Über ", "表", `q"`, "x=", strings.Repeat("long", 14)), d.names)
}

// tableLike draws another table with as many columns.
func (d *dice) tableLike(table *schema.Element) schema.ID {
	for range 20 {
		if other := d.any(0, schema.KindTable).ID; other != table.ID && len(d.Columns(other)) == len(d.Columns(table.ID)) {
			return other
		}
	}
	return 0
}

func arg(slot string, text any) ops.Arg { return ops.Arg{Slot: slot, Text: fmt.Sprint(text)} }

// mover draws an operator that moves rows.
func (d *dice) mover() (kind string, args []ops.Arg) {
	table := d.any(0, schema.KindTable)
	column := func() string { return pgsql.Ident(d.any(table.ID, schema.KindColumn).Name) }
	into := func(text string) ops.Arg { return arg("into", pgsql.Ident(d.name())+text) }
	on, a, fk := arg("on", table.ID), d.any(table.ID, schema.KindColumn), d.any(0, schema.KindForeignKey)
	ends := []schema.ID{fk.Parent, 0}
	if fk.ID != 0 {
		ends[1] = fk.ForeignKey().Table
	}
	d.Shuffle(2, func(i, j int) { ends[i], ends[j] = ends[j], ends[i] })
	predicate := "=" + column() + oneOf(d, " IS NULL", "::text < '2'", "::text >= '3'")
	kinds := map[string][]ops.Arg{
		"CopyTable":        {on, arg("name", d.name())},
		"CopyColumn":       {arg("on", a.ID), arg("name", d.name())},
		"ExtractTable":     oneOf(d, []ops.Arg{on, into("=" + column() + "," + column()), arg("rest", d.name())}, []ops.Arg{on, into("=" + column()), into("=" + column())}),
		"JoinTable":        {arg("on", ends[0]), arg("with", ends[1]), arg("via", fk.ID), arg("optional", d.IntN(3) == 0)},
		"MoveColumn":       {arg("on", d.any(ends[0], schema.KindColumn).ID), arg("to", ends[1]), arg("via", fk.ID)},
		"SplitTable":       {on, into(predicate), into(oneOf(d, "", "", predicate))},
		"MergeTable":       {arg("on", table.ID.String()+","+d.tableLike(table).String()), arg("name", d.name()), arg("where", oneOf(d, "", table.ID.String()+predicate, table.ID.String()+"=true"))},
		"ChangePrimaryKey": {on, arg("columns", oneOf(d, column(), column()+","+column()))},
		"PartitionTable":   {on, arg("by", oneOf(d, "HASH", "LIST", "RANGE")+" ("+pgsql.Ident(a.Name)+")")},
		"DepartitionTable": {on},
		"CastColumn":       {arg("on", a.ID), arg("type", oneOf(d, "bigint", "numeric", "text", "varchar(30)", "smallint"))},
	}
	if d.wanted == "" || d.IntN(40) == 0 {
		d.wanted = oneOf(d, movers...)
	}
	return d.wanted, kinds[d.wanted]
}

var movers = []string{"CopyTable", "CopyColumn", "ExtractTable", "JoinTable", "MoveColumn", "SplitTable", "MergeTable", "ChangePrimaryKey", "PartitionTable", "DepartitionTable", "CastColumn"}

// simple draws any operator whose slots need no SQL, and fills the slots from their declarations.
func (d *dice) simple() (kind string, args []ops.Arg) {
	op := oneOf(d, ops.All()...)
	if op.About().Kind == "CreateExtension" {
		return d.mover() // only the server knows their names
	}
	var subject schema.ID
	for _, slot := range ops.SlotsOf(op) {
		switch {
		case slot.Internal, slot.Name == "everywhere", slot.Name == "without_overlaps", slot.Name == "concurrently", slot.Kinds == schema.KindSchema, !slot.Required && (slot.Kinds != 0 && slot.Name != "columns" || slot.Form() == "name" || d.IntN(3) == 0):
		case slot.Form() == "elements":
			args = append(args, arg(slot.Name, d.any(subject, slot.Kinds).ID))
		case slot.Kinds != 0:
			subject = d.any(0, slot.Kinds).ID
			args = append(args, arg(slot.Name, subject))
		case slot.Name == "to" || slot.Name == "from":
			args = append(args, arg(slot.Name, oneOf(d, "reader", "writer")))
		case slot.Name == "name" || slot.Name == "comment":
			args = append(args, arg(slot.Name, d.name()))
		case slot.Form() == "type":
			args = append(args, arg(slot.Name, "integer"))
		case slot.Choices != nil:
			args = append(args, arg(slot.Name, oneOf(d, slot.Choices...)))
		}
	}
	return op.About().Kind, args
}

// refusedByRows reports whether a script stopped because the rows do not allow it, which is no fault of the script.
func refusedByRows(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (failure.Code[:2] == "22" || failure.Code[:2] == "23" || failure.Code == "P0001")
}

// refusedByTypes is the same for an op that gives a column a type that its users cannot take, which cannot be known offline.
func refusedByTypes(kind string, err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{"CastColumn", "AddForeignKey", "ChangePrimaryKey"}, kind) && slices.Contains([]string{"42804", "42883", "42846"}, failure.Code)
}

func TestRandomSequencesKeepEveryRow(t *testing.T) {
	t.Parallel()
	db := newServer(t)
	base := imported(t, db.engine(), store)
	applied := map[string]int{}
	eachSeed(t, db, 4, func(t *testing.T, db *server, d *dice) {
		db.build(base)
		db.exec(storeRows)
		before, rows := schemaOf(db), db.contents(tables)
		h, lossless := base, true
		for count := 0; count < 14; {
			// Every other seed keeps to the ops that lose nothing, so that its rows are compared at the end too.
			if longer, kind, loses := d.tryOne(db, h, d.seed%2 == 1); longer != nil {
				h, lossless, count = longer, lossless && !loses, count+1
				applied[kind]++
				d.wanted = ""
			}
		}
		window := emit.Between(len(base.Entries), len(h.Entries))
		options := oneOf(d, emit.Options{}, emit.Options{Envelope: emit.Independent}, emit.Options{Online: true})
		up := onlineIfPossible(t, h, window, options)
		db.build(h)
		want := schemaOf(db)
		db.build(base)
		db.exec(storeRows)
		db.psql(up)
		requireSame(t, "the schema, compared with the snapshot's", want, schemaOf(db), up)
		options.Down = true
		down := onlineIfPossible(t, h, window, options)
		if err := db.Try(down.Text()); err != nil && !lossless && down.Count(emit.Caution) > 0 && strings.Contains(err.Error(), "null") {
			return // a NOT NULL column whose values were dropped cannot come back
		} else if err != nil {
			t.Fatalf("%v\nin:\n%s", err, down.Text())
		}
		requireSame(t, "the schema on the way back", rehearse.AnyColumnOrder(before), rehearse.AnyColumnOrder(schemaOf(db)), down)
		if lossless {
			requireSame(t, "the rows on the way back", rows, db.contents(tables), down)
		}
	})
	t.Log(applied)
}

// tryOne draws an op and, if the catalog and the rows allow it, runs it up, down and up again.
func (d *dice) tryOne(db *server, h *history.History, lossless bool) (longer *history.History, kind string, loses bool) {
	d.Catalog = h.Catalog
	kind, args := d.mover()
	if d.IntN(12) == 0 {
		kind, args = d.simple()
	}
	a := h.Author()
	op, err := ops.Scope{Catalog: a.Catalog, Schema: h.Root(0)}.Author(kind, args)
	if err == nil {
		_, err = a.Append(op)
	}
	if err != nil {
		return nil, "", false
	}
	longer, window := reread(db.t, h, a)
	up, down := migration(db.t, longer, window, emit.Options{}), migration(db.t, longer, window, emit.Options{Down: true})
	// The reverse of a creation drops only what the op itself made.
	loses = up.Count(emit.Loss) > 0 || down.Count(emit.Loss) > 0 && (kind == "CastColumn" || kind == "MergeTable")
	if loses && lossless {
		return nil, "", false
	}
	rows, seen := db.contents(tables), db.contents(views)
	if _, err := db.conn.Exec(context.Background(), up.Text()); refusedByRows(err) || refusedByTypes(kind, err) {
		db.exec("ROLLBACK")
		return nil, "", false
	} else if err != nil {
		db.exec("ROLLBACK")
		db.t.Fatalf("%v\nin:\n%s", err, up.Text())
	}
	if slices.Contains(movers, kind) && kind != "CastColumn" {
		requireSame(db.t, "the views' rows", seen, db.contents(views), up)
	}
	if !loses {
		db.exec(down.Text())
		requireSame(db.t, "the rows on the way back", rows, db.contents(tables), down)
		db.exec(up.Text())
	}
	return longer, kind, loses
}
