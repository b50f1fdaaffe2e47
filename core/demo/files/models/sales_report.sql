MODEL (materialized table);
SELECT to_char(placed_on, 'YYYY-MM') AS month, sum(revenue) AS revenue FROM __ref("daily_sales") GROUP BY 1
