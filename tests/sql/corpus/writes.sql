-- INSERT

CREATE TABLE stock (sku INTEGER NOT NULL, title VARCHAR, units INTEGER DEFAULT 0, counted DATE);

INSERT INTO stock VALUES (1, 'Kettle', 4, '2024-05-01'), (2, 'Mug', DEFAULT, NULL);

INSERT INTO stock (title, sku) VALUES ('Lamp', 3);

INSERT INTO stock BY NAME SELECT 9 AS units, id AS sku, title FROM products WHERE id > 3;

INSERT INTO stock SELECT sku + 10, title, units, counted FROM stock;

INSERT INTO stock (SELECT * FROM stock WHERE sku < 0);

WITH fresh AS (SELECT 20 AS sku, 'Hose' AS title) INSERT INTO stock (sku, title) SELECT * FROM fresh;

INSERT INTO stock (sku, units) WITH sold AS (SELECT product_id + 30, sum(quantity) FROM items GROUP BY 1) FROM sold;

INSERT INTO stock VALUES ('40', 404, 2.6, TIMESTAMP '2024-05-02 10:00:00');

INSERT INTO items DEFAULT VALUES;

INSERT INTO customers (id, tags, address) VALUES (7, ['new', NULL], {zip: '75001', city: 'Paris'});

-- UPDATE

UPDATE stock SET units = units + 1;

UPDATE stock SET title = upper(title), counted = DATE '2024-06-01' WHERE counted IS NULL AND sku < 10;

UPDATE stock SET units = DEFAULT WHERE sku = 1;

UPDATE stock SET (title, units) = ('Cup', 12) WHERE sku = 2;

UPDATE stock AS s SET title = p.title FROM products p WHERE p.id + 30 = s.sku;

UPDATE stock SET units = (SELECT count(*) FROM items WHERE product_id = stock.sku) WHERE sku <= 5;

UPDATE stock SET sku = units, units = sku WHERE sku = 40;

UPDATE stock SET units = 1 WHERE title = 'no such title';

WITH late AS (SELECT id FROM orders WHERE status = 'open' AND ordered_at < '2024-04-01')
  UPDATE orders SET status = 'late' WHERE id IN (SELECT id FROM late);

UPDATE orders SET amount = CASE WHEN is_gift THEN 0 ELSE amount * 1.075 END;

UPDATE customers SET tags = list_append(tags, 'uk'), address = struct_update(address, zip := 'LS9') WHERE address.city = 'Leeds';

UPDATE products SET specs = map_concat(specs, MAP {'sale': 'yes'}) WHERE price < 10;

-- MERGE

MERGE INTO stock t USING (VALUES (1, 50), (60, 6)) s(sku, units) ON t.sku = s.sku
  WHEN MATCHED THEN UPDATE SET units = t.units + s.units
  WHEN NOT MATCHED THEN INSERT (sku, units) VALUES (s.sku, s.units);

MERGE INTO stock t USING (SELECT 2 AS sku, 'Beaker' AS title, 1 AS units, DATE '2024-07-01' AS counted UNION ALL SELECT 61, 'Jug', 2, NULL) s
  ON t.sku = s.sku WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;

MERGE INTO stock USING (SELECT 62 AS sku, 'Pan' AS title) s USING (sku) WHEN NOT MATCHED THEN INSERT BY NAME;

WITH changes(sku, op, units) AS (VALUES (11, 'D', NULL), (12, 'U', 7), (63, 'I', 8), (64, 'D', NULL))
  MERGE INTO stock t USING changes c ON t.sku = c.sku
  WHEN MATCHED AND c.op = 'D' THEN DELETE
  WHEN MATCHED THEN UPDATE SET units = c.units
  WHEN NOT MATCHED AND c.op <> 'D' THEN INSERT VALUES (c.sku, 'new', c.units, NULL);

MERGE INTO stock t USING products p ON t.sku = p.id
  WHEN MATCHED THEN DO NOTHING
  WHEN NOT MATCHED BY SOURCE AND t.sku > 61 THEN DELETE
  WHEN NOT MATCHED BY SOURCE THEN UPDATE SET units = 0;

MERGE INTO stock t USING (SELECT sku, max(units) AS units FROM stock GROUP BY sku) s ON t.sku = s.sku
  WHEN MATCHED AND t.units IS DISTINCT FROM s.units THEN UPDATE SET units = s.units;

MERGE INTO shop.stock AS DBT_INTERNAL_DEST USING shop.products AS DBT_INTERNAL_SOURCE ON (FALSE)
  WHEN NOT MATCHED BY TARGET THEN INSERT ("sku", "title") VALUES (DBT_INTERNAL_SOURCE."id" + 70, DBT_INTERNAL_SOURCE."title");

-- DELETE and TRUNCATE

DELETE FROM stock WHERE sku BETWEEN 30 AND 39;

DELETE FROM items USING orders WHERE orders.id = items.order_id AND orders.status = 'returned';

DELETE FROM items i WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.id = i.order_id);

DELETE FROM items WHERE (order_id, product_id) IN (SELECT 101, 2);

DELETE FROM orders WHERE id IN (SELECT id FROM orders QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY id) > 2);

DELETE FROM events WHERE (payload ->> 'page') = '/cart';

DELETE FROM events;

TRUNCATE TABLE stock;

TRUNCATE items;

INSERT INTO items VALUES (101, 1, 1);

SELECT count(*) AS n, min(id) AS first, max(id) AS last FROM orders;
