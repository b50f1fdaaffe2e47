INSERT INTO users (email, name, fax, street, city)
SELECT 'user' || n || '@example.com', CASE WHEN n % 600 <> 0 THEN 'User ' || n END, CASE WHEN n % 10 = 0 THEN '555-01' || n % 100 END,
       n || ' High Street', (ARRAY['Leeds', 'Lyon', 'Łódź', '東京'])[1 + n % 4]
FROM generate_series(1, :users) n;

INSERT INTO products (title, price) SELECT 'Product ' || n, n * 2.5 FROM generate_series(1, 40) n;

INSERT INTO orders (user_id, product_id, status, total, placed_on)
SELECT 1 + n % :users, 1 + n % 40, (enum_range(NULL::order_status))[1 + n % 3], (1 + n % 40) * 2.5, date '2026-01-01' + n % 365
FROM generate_series(1, :users * 5) n;

ANALYZE;
