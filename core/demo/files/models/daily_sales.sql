MODEL (
  materialized incremental,
  incremental_strategy merge,
  unique_key placed_on,
  cursor placed_on,
);
SELECT placed_on, count(*) AS orders, sum(total) AS revenue FROM __ref("order_facts") GROUP BY placed_on
