-- plain: UPDATE items SET quantity = 9 WHERE order_id = 101 AND product_id = 1
-- plain: INSERT INTO items VALUES (105, 5, 3)
MERGE INTO items t USING (VALUES (9, 1, 101), (3, 5, 105)) s(quantity, product_id, order_id)
  ON t.order_id = s.order_id AND t.product_id = s.product_id
  WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;

-- plain: UPDATE products SET weight = 1 WHERE id = 4
MERGE INTO products AS t USING (SELECT 4 AS id, 1 AS weight) AS s ON t.id = s.id WHEN MATCHED THEN UPDATE SET t.weight = s.weight;

-- plain: INSERT INTO products (id) VALUES (77)
MERGE INTO products t USING (SELECT 77 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (t.id) VALUES (s.id);

-- plain: UPDATE products SET weight = 2 WHERE id = 4
UPDATE products p SET p.weight = 2 WHERE p.id = 4;

-- plain: FROM orders
SELECT * FROM orders TIMESTAMP AS OF current_timestamp + INTERVAL 1 HOUR;

-- plain: ALTER TABLE customers DROP COLUMN email
-- plain: ALTER TABLE customers DROP COLUMN joined
ALTER TABLE customers DROP COLUMNS (email, joined);

SELECT column_name, character_maximum_length FROM information_schema.columns WHERE column_name = 'title';
