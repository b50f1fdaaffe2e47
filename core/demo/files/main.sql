ALTER TABLE users RENAME COLUMN email TO email_address;
ALTER TABLE users ADD COLUMN phone text;
ALTER TABLE users DROP COLUMN fax;
ALTER TABLE orders ADD COLUMN currency char(3);
