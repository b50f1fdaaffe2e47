ALTER TABLE users ADD COLUMN phone text;
ALTER TABLE orders ADD COLUMN currency text;
ALTER TABLE orders ALTER COLUMN currency SET DEFAULT 'USD';
CREATE INDEX users_email_idx ON users (lower(email));
ALTER TABLE users ALTER COLUMN name SET NOT NULL;
