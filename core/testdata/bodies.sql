-- Routines whose results must be the same after any rename. Those named probe_… are called, by their order.
CREATE SCHEMA shop;
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TYPE spot AS (lat int, lng int);
CREATE SEQUENCE tickets;
CREATE TABLE person (id int PRIMARY KEY, mail text, name text, temper mood, home spot, touched int);
CREATE TABLE pet (id int PRIMARY KEY, owner int, name text, touched int);
CREATE TABLE visit (owner int, cost int);
CREATE TABLE audit (what text);
CREATE TABLE shop.item (sku text PRIMARY KEY, price int);
CREATE VIEW adults AS SELECT id, mail FROM person;

CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE fresh ALIAS FOR NEW;
BEGIN
  fresh.touched := coalesce(NEW.touched, 0) + 1;
  IF TG_TABLE_NAME = 'person' THEN NEW.mail = lower(NEW.mail);
  ELSIF TG_TABLE_NAME IN ('pet') THEN SELECT coalesce(NEW.owner, 0) INTO NEW.owner;
  END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON person FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON pet FOR EACH ROW EXECUTE FUNCTION touch();
CREATE FUNCTION log_visits() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO audit (what) SELECT sum(cost) || '/' || max(n.owner) FROM arrived n; RETURN NULL; END $$;
CREATE TRIGGER logged AFTER INSERT ON visit REFERENCING NEW TABLE AS arrived FOR EACH STATEMENT EXECUTE FUNCTION log_visits();

CREATE FUNCTION mail_of(who int, name text DEFAULT 'none') RETURNS text LANGUAGE sql AS $$
  SELECT mail || name || mail_of.name FROM person WHERE id = who ORDER BY mail $$;
CREATE FUNCTION everyone() RETURNS SETOF person LANGUAGE sql AS 'SELECT * FROM person ORDER BY id';
CREATE FUNCTION listed(floor int) RETURNS TABLE (label text, total int) LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY SELECT name, touched FROM pet WHERE id >= floor ORDER BY name;
  label := 'end'; RETURN NEXT;
END $$;
CREATE PROCEDURE note(words text) LANGUAGE plpgsql AS $$BEGIN INSERT INTO audit VALUES (words); END$$;

CREATE FUNCTION probe_01() RETURNS text LANGUAGE plpgsql AS $body$
<<outermost>>
DECLARE
  wanted CONSTANT person.id%TYPE := 1;
  one person%ROWTYPE;
  same person%ROWTYPE;
  r record;
  result text DEFAULT $x$ mail; name $x$; -- mail, name
  feeling mood := 'cross';
BEGIN
  SELECT * INTO STRICT one FROM person WHERE id = wanted;
  same := one;
  same.home.lat := 7;
  result := result || one.mail || (same.home).lat || outermost.same.name || feeling;
  FOR r IN SELECT * FROM pet ORDER BY name LOOP result := result || r.name; END LOOP;
  FOR r IN SELECT name, mail AS address FROM person ORDER BY 1 LOOP result := result || r.name || r.address; END LOOP;
  IF one.touched > 0 THEN SELECT * INTO r FROM pet WHERE id = 1; ELSE SELECT * INTO r FROM person WHERE id = 1; END IF;
  result := result || r.name;
  FOR i IN REVERSE one.id..1 BY one.id LOOP result := result || i; END LOOP;
  FOR i IN 1..one.id LOOP CONTINUE WHEN one.temper = 'cross'; result := result || i; END LOOP;
  CASE one.temper WHEN 'calm' THEN result := result || 'c'; ELSE NULL; END CASE;
  one.temper := 'cross';
  RETURN result || (one.temper = feeling);
END $body$;

CREATE FUNCTION probe_02() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  pets CURSOR (keeper int) FOR SELECT * FROM pet WHERE owner = keeper ORDER BY id;
  free refcursor; got record; list person[]; each_one person; result text := ''; n int;
BEGIN
  FOR p IN pets(keeper := 1) LOOP result := result || p.name; END LOOP;
  OPEN pets(1); FETCH NEXT FROM pets INTO got; result := result || got.owner; CLOSE pets;
  OPEN free FOR SELECT mail FROM adults ORDER BY mail; FETCH free INTO got; result := result || got.mail; CLOSE free;
  SELECT array_agg(person ORDER BY id) INTO list FROM person;
  FOREACH each_one IN ARRAY list LOOP result := result || each_one.name || list[1].mail; END LOOP;
  BEGIN
    INSERT INTO person (id, mail) VALUES (1, 'X');
  EXCEPTION WHEN unique_violation THEN
    INSERT INTO person AS p (id, mail) VALUES (1, 'Y') ON CONFLICT ON CONSTRAINT person_pkey DO UPDATE SET mail = excluded.mail || p.mail RETURNING * INTO got;
    GET DIAGNOSTICS n = ROW_COUNT;
  END;
  INSERT INTO pet (id, name) VALUES (2, 'z') ON CONFLICT (id) DO UPDATE SET name = pet.name || n;
  RAISE DEBUG 'mail %', got.mail USING HINT = got.name;
  ASSERT got.id = 1, 'id';
  EXECUTE 'SELECT $1' INTO n USING got.touched;
  RETURN result || got.mail || n || (SELECT string_agg(name, '' ORDER BY id) FROM pet);
END $$;

CREATE FUNCTION probe_03() RETURNS text LANGUAGE sql AS $$
  SELECT concat_ws('|',
    (SELECT json_agg(x) FROM (SELECT * FROM pet ORDER BY id) x),
    (SELECT json_agg(x) FROM (SELECT mail, person.name FROM person ORDER BY mail) x),
    (SELECT string_agg(owner || name || cost, '' ORDER BY cost) FROM pet JOIN visit USING (owner)),
    (SELECT json_agg(x) FROM (SELECT owner, cost FROM pet FULL JOIN visit USING (owner) ORDER BY 1, 2) x),
    (SELECT json_agg(x) FROM (SELECT * FROM pet NATURAL JOIN visit ORDER BY cost) x),
    (SELECT count(*) FROM person WHERE EXISTS (SELECT * FROM pet WHERE owner = person.id AND mail <> name)),
    (WITH rich AS (SELECT * FROM visit WHERE cost > 1) SELECT sum(cost) FROM rich),
    (SELECT string_agg(e.mail || (home).lng, '') FROM everyone() e),
    (SELECT string_agg(label, '') FROM listed(1)), mail_of(1), (SELECT max(price) FROM shop.item))
$$;

CREATE FUNCTION probe_04() RETURNS text LANGUAGE plpgsql SET search_path TO shop, public AS $$
#variable_conflict use_variable
DECLARE price int := 100; found_row record; shown record;
BEGIN
  CREATE TEMP TABLE cheap ON COMMIT DROP AS SELECT * FROM item WHERE item.price < price;
  UPDATE item SET price = price WHERE sku IN (SELECT sku FROM cheap) RETURNING sku INTO found_row;
  LOCK TABLE audit; TRUNCATE audit;
  CALL note(found_row.sku);
  PERFORM setval('tickets', 5);
  INSERT INTO visit VALUES (2, 9);
  SELECT * INTO shown FROM item;
  RETURN (SELECT string_agg(what, ',' ORDER BY what) FROM audit) || nextval('tickets') || to_json(shown);
END $$;

CREATE TABLE event (n int) PARTITION BY LIST (n);
CREATE TABLE first_events PARTITION OF event FOR VALUES IN (1);
CREATE FUNCTION log_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_TABLE_NAME = ANY (ARRAY['other', 'first_events']) THEN INSERT INTO audit VALUES ('fired'); END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER logged AFTER INSERT ON event FOR EACH ROW EXECUTE FUNCTION log_event();

CREATE FUNCTION probe_05() RETURNS text LANGUAGE plpgsql AS $$
DECLARE chosen mood; selected mood; several mood[] := ARRAY['calm']; words text;
BEGIN
  chosen := CASE WHEN several[1] = 'calm' THEN coalesce(NULL, 'calm') ELSE 'cross' END;
  SELECT 'calm', 'calm' INTO words, selected;
  INSERT INTO event VALUES (1);
  ANALYZE visit (cost);
  RETURN words || (chosen = selected) || (SELECT count(*) FROM audit WHERE what = 'fired') || (
    WITH RECURSIVE chain AS (SELECT * FROM visit UNION ALL SELECT * FROM chain WHERE false)
    SEARCH DEPTH FIRST BY owner SET place CYCLE cost SET seen USING trail SELECT count(*) FROM chain);
END $$;
