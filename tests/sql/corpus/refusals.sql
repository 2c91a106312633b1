-- refused: `BEGIN` => BEGIN ATOMIC
BEGIN TRANSACTION;

-- refused: `COMMIT` => BEGIN ATOMIC
COMMIT;

-- refused: `ROLLBACK` => BEGIN ATOMIC
ROLLBACK;

-- refused: `USE` => Give the request a namespace
USE shop;

-- refused: `SET TIME ZONE` => Give the request a time_zone
SET TIME ZONE 'Europe/Berlin';

-- refused: `PREPARE` => give the request parameters
PREPARE by_id AS SELECT * FROM orders WHERE id = $1;

-- refused: temporary tables => Use WITH
CREATE TEMP TABLE scratch AS SELECT * FROM orders;

-- refused: temporary tables and views => Use WITH
CREATE OR REPLACE TEMPORARY VIEW scratch AS SELECT * FROM orders;

-- refused: indexes => has no index
CREATE INDEX by_customer ON orders (customer_id);

-- refused: keys => carbon check add
CREATE TABLE coupons (code VARCHAR PRIMARY KEY);

-- refused: `CHECK` => carbon check add
CREATE TABLE coupons (percent INT CHECK (percent < 100));

-- refused: `ON CONFLICT` => use MERGE
INSERT INTO items VALUES (101, 1, 5) ON CONFLICT DO NOTHING;

-- refused: `ON CONFLICT` => use MERGE
INSERT OR REPLACE INTO items VALUES (101, 1, 5);

-- refused: `RETURNING` => takes no RETURNING
DELETE FROM orders WHERE id = 101 RETURNING *;

-- refused: a default that is computed => one fixed value
CREATE TABLE coupons (code VARCHAR, made TIMESTAMP DEFAULT current_timestamp);

-- refused: a change of type => cannot change id
ALTER TABLE orders ALTER COLUMN id TYPE VARCHAR;

-- refused: `INTERVAL` => cast it
CREATE TABLE waits AS SELECT max(ordered_at) - min(ordered_at) AS span FROM orders;

-- refused: also in a view => cast it
CREATE VIEW waits AS SELECT max(ordered_at) - min(ordered_at) AS span FROM orders;

-- refused: `CASCADE` => drop each
DROP SCHEMA shop CASCADE;

-- refused: `CASCADE` => drop each
drop table if exists "shop"."items" cascade;

-- refused: `PURGE` => carbon table purge
DROP TABLE items PURGE;

-- refused: `USING delta` => USING iceberg
CREATE TABLE coupons (code STRING) USING DELTA;

-- refused: `LIKE` => AS SELECT
CREATE TABLE orders_copy LIKE orders;

-- refused: `CLONE` => AS SELECT
CREATE OR REPLACE TABLE orders_copy SHALLOW CLONE orders;

-- refused: REPLACE WHERE => a DELETE and an INSERT
INSERT INTO orders REPLACE WHERE id = 101 SELECT * FROM orders WHERE id = 101;

-- refused: `ZORDER BY` => sort order
OPTIMIZE orders ZORDER BY (customer_id);

-- refused: `VACUUM` => carbon table maintain
VACUUM orders RETAIN 168 HOURS;

-- refused: `ANALYZE` => has no ANALYZE
ANALYZE TABLE orders COMPUTE STATISTICS;

-- refused: `GRANT USAGE` => Nobody needs USAGE
GRANT USAGE ON SCHEMA shop TO auditor;

-- refused: a grant on columns => policy
GRANT SELECT (id, status) ON orders TO auditor;

-- refused: `WITH GRANT OPTION` => grant MANAGE
GRANT SELECT ON orders TO auditor WITH GRANT OPTION;

-- refused: `ALTER COLUMN` => COMMENT ON COLUMN
ALTER TABLE orders ALTER COLUMN amount COMMENT 'Gross';

-- refused: `CREATE SCHEMA` => COMMENT ON SCHEMA
CREATE DATABASE IF NOT EXISTS bronze COMMENT 'Raw data';

-- refused: COLLATE => collation
CREATE TABLE logins (name VARCHAR COLLATE NOCASE);

-- refused: `PIVOT` => IN
CREATE VIEW by_status AS PIVOT orders ON status USING sum(amount) GROUP BY customer_id;

-- refused: macros => macro
CREATE MACRO gross(x) AS x * 1.2;

-- refused: sequences => sequence
CREATE SEQUENCE order_ids START 200;

-- refused: types => type
CREATE TYPE size AS ENUM ('s', 'm', 'l');

-- refused: keys => carbon check add
ALTER TABLE orders ADD CONSTRAINT orders_key PRIMARY KEY (id);

-- refused: generated columns => generated
CREATE TABLE coupons (id BIGINT GENERATED ALWAYS AS IDENTITY, code STRING);

-- refused: `USE` => namespace
SET search_path = 'shop';

-- refused: `PRAGMA table_info` => DESCRIBE
PRAGMA table_info('orders');

-- refused: `ALL TABLES` => ON SCHEMA
GRANT SELECT ON ALL TABLES IN SCHEMA shop TO auditor;
