CREATE VIEW gifts AS SELECT id, amount FROM orders WHERE is_gift;

-- information_schema

SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = 'shop' ORDER BY 1;

SELECT schema_name FROM information_schema.schemata WHERE schema_name LIKE 'sh%';

SELECT column_name, ordinal_position, is_nullable FROM information_schema.columns WHERE table_name = 'customers' ORDER BY 2;

SELECT column_name, data_type FROM information_schema.columns WHERE table_schema = 'shop' AND table_name = 'orders';

SELECT column_name, numeric_precision, numeric_scale FROM information_schema.columns WHERE column_name = 'price';

SELECT table_name, count(*) AS n FROM information_schema.tables JOIN information_schema.columns USING (table_schema, table_name)
  WHERE table_schema = 'shop' GROUP BY 1;

SELECT TABLE_NAME FROM INFORMATION_SCHEMA.VIEWS WHERE TABLE_SCHEMA = 'shop';

SELECT count(*) AS n FROM information_schema.tables WHERE lower(table_name) = 'absent';

-- rows: ('owner')
SELECT split_part(current_user, '.', -1);

-- SHOW and DESCRIBE

SHOW TABLES;

-- rows: ('orders')
SHOW TABLES IN shop LIKE 'ord*';

SHOW TABLES FROM shop;

-- rows: ('gifts')
SHOW VIEWS;

-- rows: ('shop')
SHOW SCHEMAS LIKE 'sh*';

-- rows: ('sales'), ('shop')
SHOW DATABASES;

-- plain: DESCRIBE items
SHOW COLUMNS IN items;

DESCRIBE items;

DESC shop.gifts;

-- plain: DESCRIBE items
DESCRIBE TABLE items;

-- plain: DESCRIBE items
DESCRIBE TABLE EXTENDED items;

DESCRIBE SELECT id, amount * 2 AS twice FROM orders;

SELECT column_name, column_type FROM (DESCRIBE orders);

-- rows: (E'CREATE VIEW "shop"."gifts" ("id", "amount") AS\nSELECT id, amount FROM orders WHERE is_gift')
SHOW CREATE TABLE gifts;

-- Comments

COMMENT ON TABLE orders IS 'One row for each order';

COMMENT ON COLUMN shop.orders.amount IS 'Gross; the customer''s currency';

COMMENT ON VIEW gifts IS 'Wrapped';

-- plain: nothing
COMMENT ON SCHEMA shop IS 'The shop';

-- plain: SELECT table_name, table_comment AS comment FROM information_schema.tables WHERE table_comment IS NOT NULL
SELECT table_name, comment FROM information_schema.tables WHERE comment IS NOT NULL;

-- plain: SELECT column_name, comment FROM duckdb_columns() WHERE comment IS NOT NULL
SELECT column_name, comment FROM information_schema.columns WHERE comment IS NOT NULL;

COMMENT ON TABLE orders IS NULL;

COMMENT ON COLUMN orders.status IS $dbt_comment_literal_block$Where it's at$dbt_comment_literal_block$;

-- rows: (NULL)
SELECT comment FROM information_schema.tables WHERE table_name = 'orders';
