-- DISABLE TRIGGER ALL also stops the internal triggers that check foreign keys and deferrable keys.
SELECT DISTINCT n.nspname::text, r.relname::text, r.name, c.conname::text
FROM pg_trigger t JOIN pg_constraint c ON c.oid = t.tgconstraint
JOIN relation r ON r.oid = t.tgrelid JOIN pg_namespace n ON n.oid = r.relnamespace
WHERE t.tgisinternal AND c.contype <> 't' AND t.tgenabled IN ('D', 'R')
ORDER BY 1, 2, 4
