-- Every setting is local, so nothing outlives the transaction behind a pooler.
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL search_path = pg_catalog;
SET LOCAL standard_conforming_strings = on;
SET LOCAL quote_all_identifiers = off;
SET LOCAL DateStyle = ISO;
SET LOCAL IntervalStyle = postgres;
SET LOCAL extra_float_digits = 3;
SET LOCAL bytea_output = hex;
SET LOCAL statement_timeout = 0;
SET LOCAL lock_timeout = '10s';
SET LOCAL work_mem = '64MB';
SET LOCAL jit = off;
-- Catalogs that were never analyzed look tiny, and a nested loop over them takes quadratic time.
SET LOCAL enable_nestloop = off;
