-- Statements whose effect only a server can tell.
CREATE TABLE logs (id serial, at date NOT NULL, old_name text, note varchar(9) CHECK (note IN ('a', 'b'))) PARTITION BY RANGE (at);
CREATE INDEX ON logs (at);
GRANT SELECT ON logs TO alice;
CREATE FUNCTION add_year(year int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE logs_%s PARTITION OF logs FOR VALUES FROM (%L) TO (%L)', year, make_date(year, 1, 1), make_date(year + 1, 1, 1));
    EXECUTE format('GRANT SELECT ON logs_%s TO bob', year);
END $$;
BEGIN;
CREATE TABLE years (year int);
COPY years FROM stdin;
2020
2021
\.
SELECT add_year(year) FROM generate_series(2020, 2021) year;
COMMIT;
DO $$ DECLARE name text := 'old_name'; BEGIN
    EXECUTE format('ALTER TABLE logs RENAME %I TO new_name', name);
    EXECUTE 'ALTER TABLE years RENAME TO ' || 'seen';
END $$;
CREATE FUNCTION on_year() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM add_year(NEW.year); RETURN NEW; END $$;
CREATE TRIGGER on_year AFTER INSERT ON seen FOR EACH ROW EXECUTE FUNCTION on_year();
INSERT INTO seen VALUES (2022);
ALTER TABLE logs_2022 RENAME TO logs_latest;
CREATE SCHEMA side;
SET search_path = side, public;
CREATE TABLE summary AS SELECT note, percentile_cont(ARRAY[0.5]) WITHIN GROUP (ORDER BY id) AS middle, (pg_stat_file('.')).size FROM logs GROUP BY 1;
ALTER TABLE summary ADD PRIMARY KEY (note);
