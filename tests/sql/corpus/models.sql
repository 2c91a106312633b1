-- Views

CREATE VIEW paid AS SELECT id, customer_id, amount FROM orders WHERE status = 'shipped';

CREATE VIEW spend (who, total) AS SELECT customer_id, sum(amount) FROM paid GROUP BY 1;

CREATE VIEW leaders AS WITH ranked AS (SELECT *, rank() OVER (ORDER BY total DESC) AS place FROM spend)
  SELECT c.name, r.place FROM ranked r JOIN customers c ON c.id = r.who WHERE place <= 2;

SELECT * FROM leaders ORDER BY place;

INSERT INTO orders VALUES (113, 6, '2024-05-01', 'shipped', 500, false);

CREATE OR REPLACE VIEW paid AS SELECT id, customer_id, amount, status FROM orders WHERE status <> 'cancelled';

CREATE VIEW IF NOT EXISTS paid AS SELECT 1 AS unused;

ALTER VIEW leaders RENAME TO top_customers;

DROP VIEW top_customers;

DROP VIEW IF EXISTS top_customers;

CREATE OR REPLACE VIEW spend AS SELECT status, count(*), sum(amount) FROM orders GROUP BY ALL;

CREATE OR REPLACE VIEW spend AS PIVOT orders ON status IN ('open', 'shipped') USING sum(amount) GROUP BY customer_id;

CREATE OR REPLACE VIEW spend AS SELECT id, payload::JSON AS doc, id::TINYINT AS tiny, [id, 1] AS pair, NULL AS nothing FROM events;

SELECT doc ->> 'page' AS page, tiny + 1 AS next FROM spend;

CREATE OR REPLACE VIEW spend AS SELECT o.id, c.id FROM orders o JOIN customers c ON c.id = o.customer_id;

DROP VIEW spend;

DROP VIEW paid;

-- Tables from queries

CREATE TABLE mart AS SELECT customer_id, count(*) AS orders, sum(amount) AS spent, avg(amount) AS mean, sum(id) AS checksum FROM orders GROUP BY 1;

CREATE TABLE IF NOT EXISTS mart AS SELECT 1 AS unused;

CREATE OR REPLACE TABLE mart AS SELECT * EXCLUDE (checksum), spent > 100 AS is_big FROM mart;

CREATE OR REPLACE TABLE mart AS SELECT id::TINYINT AS a, id::SMALLINT AS b, id::UTINYINT AS c, id::UINTEGER AS d, id::UBIGINT AS e, weight::FLOAT AS f FROM products;

CREATE OR REPLACE TABLE mart AS SELECT id, category::ENUM('kitchen', 'office', 'garden') AS category FROM products;

CREATE OR REPLACE TABLE mart AS SELECT id, payload::JSON AS doc, payload -> 'skus' AS skus FROM events;

SELECT id, doc ->> '$.device.os' AS os FROM mart;

CREATE OR REPLACE TABLE mart AS SELECT id, NULL AS note, 'web' AS channel, 1.5 AS factor FROM products;

CREATE OR REPLACE TABLE mart AS SELECT md5(title)::UUID AS key, encode(title) AS raw, TIME '09:30' AS opens, [weight, 1]::DOUBLE[2] AS vector FROM products;

CREATE OR REPLACE TABLE mart AS SELECT ordered_at::TIMESTAMP_S AS s, ordered_at::TIMESTAMP_MS AS ms FROM orders;

CREATE OR REPLACE TABLE mart AS SELECT order_id, list({product: product_id, n: quantity} ORDER BY product_id) AS lines FROM items GROUP BY 1;

CREATE OR REPLACE TABLE mart AS PIVOT events ON kind USING count(*) GROUP BY customer_id;

CREATE OR REPLACE TABLE mart AS SELECT * FROM orders o JOIN customers c ON c.id = o.customer_id;

CREATE OR REPLACE TABLE mart (code, label) AS VALUES (1, 'one'), (2, 'two');

CREATE OR REPLACE TABLE mart AS FROM orders LIMIT 0;

CREATE OR REPLACE TABLE mart AS SELECT id, status FROM orders WITH NO DATA;

CREATE OR REPLACE TABLE mart (id INT, code CHAR(2), label VARCHAR(20), note TEXT, rate NUMERIC(5, 3), score REAL, made DATETIME);

INSERT INTO mart VALUES (1, 'GB', 'first', NULL, 0.1254, 0.5, '2024-01-01T08:00:00');

-- ALTER TABLE

ALTER TABLE mart ADD COLUMN owner VARCHAR;

ALTER TABLE mart ADD COLUMN IF NOT EXISTS owner VARCHAR;

ALTER TABLE mart ADD place STRUCT(city VARCHAR, floor INT);

ALTER TABLE mart RENAME COLUMN label TO title;

ALTER TABLE mart DROP COLUMN code;

ALTER TABLE mart DROP COLUMN IF EXISTS code;

ALTER TABLE mart ADD COLUMN code INTEGER;

ALTER TABLE mart ALTER COLUMN id TYPE BIGINT;

ALTER TABLE mart ALTER rate SET DATA TYPE DECIMAL(12, 3);

ALTER TABLE mart ALTER COLUMN owner SET DEFAULT 'finance';

ALTER TABLE mart ALTER COLUMN id SET NOT NULL;

INSERT INTO mart (id, place) VALUES (5000000000, {city: 'Oslo', floor: 3});

ALTER TABLE mart ALTER COLUMN id DROP NOT NULL;

ALTER TABLE mart ALTER COLUMN owner DROP DEFAULT;

INSERT INTO mart (title) VALUES ('no id');

ALTER TABLE mart ADD COLUMN place.room VARCHAR;

ALTER TABLE mart RENAME COLUMN place.floor TO storey;

ALTER TABLE IF EXISTS absent ADD COLUMN x INT;

DROP TABLE mart;

-- A model that is built beside the old one and swapped in

CREATE SCHEMA IF NOT EXISTS "analytics";

/* {"app": "dbt", "node_id": "model.shop.revenue"} */
  create table "analytics"."revenue" as (
    select status, sum(amount) as amount from "shop"."orders" group by 1
  );

create table "analytics"."revenue__dbt_tmp" as (select status, count(*) as n from "shop"."orders" group by 1);

alter table "analytics"."revenue" rename to "revenue__dbt_backup";

alter table "analytics"."revenue__dbt_tmp" rename to "revenue";

drop table if exists "analytics"."revenue__dbt_backup";

-- plain: CREATE TABLE shop.revenue AS FROM analytics.revenue
-- plain: DROP TABLE analytics.revenue
ALTER TABLE analytics.revenue RENAME TO shop.revenue;

DROP SCHEMA analytics;

DROP SCHEMA IF EXISTS analytics;
