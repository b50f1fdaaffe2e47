MODEL (materialized view);
SELECT id, placed_on, total FROM __source("public.orders") WHERE status <> 'open'
