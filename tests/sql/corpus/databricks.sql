-- Tables

-- plain: SELECT id, amount AS "net amount" FROM orders o WHERE o.status = 'open'
SELECT `id`, amount AS `net amount` FROM `shop`.`orders` `o` WHERE `o`.`status` = 'open';

-- plain: CREATE TABLE sales (id BIGINT NOT NULL, region VARCHAR, amount DECIMAL(10, 2))
CREATE TABLE IF NOT EXISTS sales (id BIGINT NOT NULL COMMENT 'Key', region STRING, amount DECIMAL(10, 2))
  USING iceberg PARTITIONED BY (region) COMMENT 'By region' TBLPROPERTIES ('team' = 'finance');

INSERT INTO sales VALUES (1, 'eu', 10), (2, 'eu', 20), (3, 'us', 30);

-- plain: CREATE TABLE first_load AS FROM sales
CREATE OR REPLACE TABLE first_load USING ICEBERG CLUSTER BY (region, id) AS SELECT * FROM sales;

-- plain: nothing
ALTER TABLE sales CREATE TAG loaded;

-- plain: INSERT INTO sales VALUES (4, 'jp', 40)
INSERT INTO TABLE sales VALUES (4, 'jp', 40);

-- plain: DELETE FROM sales WHERE region = 'eu'
-- plain: INSERT INTO sales VALUES (5, 'eu', 50)
INSERT OVERWRITE sales PARTITION (region = 'eu') SELECT 5, 50;

-- plain: DELETE FROM sales WHERE region = 'us'
-- plain: INSERT INTO sales VALUES (6, 'us', 60)
INSERT OVERWRITE TABLE sales PARTITION (region) VALUES (6, 'us', 60);

-- plain: DELETE FROM sales WHERE id = 4
-- plain: UPDATE sales SET amount = amount * 2
INSERT OVERWRITE TABLE sales SELECT id, region, amount * 2 FROM sales WHERE id <> 4;

-- plain: UPDATE sales SET amount = 1 WHERE id = 5
MERGE INTO sales AS t USING (SELECT 5 AS id, 1 AS amount) AS s ON t.id = s.id WHEN MATCHED THEN UPDATE SET amount = s.amount;

-- History

-- plain: FROM first_load
SELECT * FROM sales VERSION AS OF 'loaded';

-- plain: SELECT f.id, s.amount FROM first_load f LEFT JOIN sales s USING (id)
SELECT f.id, s.amount FROM shop.sales VERSION AS OF 'loaded' AS f LEFT JOIN sales s USING (id);

-- plain: FROM sales
SELECT * FROM sales TIMESTAMP AS OF '2999-01-01';

-- plain: FROM first_load
SELECT * FROM shop.sales.tag_loaded;

-- rows: ('append', 1)
SELECT operation, count(*) FROM shop.first_load.snapshots GROUP BY 1;

-- includes: 'append', 3, true
DESCRIBE HISTORY first_load LIMIT 1;

-- plain: CREATE OR REPLACE TABLE sales AS FROM first_load
RESTORE TABLE sales TO VERSION AS OF 'loaded';

-- plain: nothing
ALTER TABLE sales CREATE BRANCH trial RETAIN 7 DAYS;

-- plain: nothing
DELETE FROM shop.sales.branch_trial WHERE region = 'eu';

-- plain: FROM sales WHERE region <> 'eu'
SELECT * FROM sales VERSION AS OF 'trial';

-- plain: nothing
ALTER TABLE sales DROP BRANCH trial;

-- rows: ('loaded'), ('main')
SELECT name FROM shop.sales.refs;

-- plain: nothing
OPTIMIZE orders;

-- rows: (1, 12)
SELECT count(*), sum(record_count) FROM shop.orders.files;

-- plain: nothing
OPTIMIZE sales WHERE region = 'eu';

-- plain: ALTER TABLE first_load RENAME TO kept
ALTER TABLE `first_load` RENAME TO `shop`.`kept`;

DROP TABLE kept;

-- plain: CREATE TABLE kept AS FROM sales
UNDROP TABLE kept;

DROP TABLE IF EXISTS shop.kept;

-- Columns and properties

-- plain: ALTER TABLE sales ADD COLUMN channel VARCHAR
-- plain: ALTER TABLE sales ADD COLUMN units INT
ALTER TABLE sales ADD COLUMNS (channel STRING COMMENT 'Web or store', units INT);

ALTER TABLE sales DROP COLUMN channel;

ALTER TABLE sales DROP units;

-- plain: nothing
ALTER TABLE sales SET TBLPROPERTIES ('tier' = 'gold', 'reviewed' = true);

-- plain: nothing
ALTER TABLE sales UNSET TBLPROPERTIES IF EXISTS ('team');

-- rows: ('comment', 'By region'), ('format-version', '2'), ('reviewed', 'true'), ('tier', 'gold'), ('write.parquet.compression-codec', 'zstd')
SHOW TBLPROPERTIES sales;

-- plain: nothing
ALTER TABLE sales CLUSTER BY (id);

-- plain: CREATE VIEW regions (name) AS SELECT DISTINCT region FROM sales
CREATE OR REPLACE VIEW regions (name COMMENT 'Short code') COMMENT 'Where we sell' AS SELECT DISTINCT region FROM sales;

-- plain: CREATE SCHEMA bronze
CREATE DATABASE IF NOT EXISTS bronze;

-- Blocks

-- plain: CREATE TABLE archive AS FROM sales WHERE region = 'us'
-- plain: DELETE FROM sales WHERE region = 'us'
-- rows: (2)
BEGIN ATOMIC
  CREATE TABLE archive AS SELECT * FROM sales WHERE region = 'us';
  DELETE FROM sales WHERE id IN (SELECT id FROM archive);
  SELECT count(*) FROM sales;
END;

-- plain: INSERT INTO sales VALUES (7, 'end;', 1)
begin atomic
  insert into sales values (7, 'end;', 0); -- a late sale
  update sales set amount = case when id = 7 then 1 else amount end;
  select error('negative amount') from sales where amount < 0;
  end

-- Grants

-- plain: nothing
GRANT SELECT, MODIFY ON TABLE sales TO ROLE auditor;

-- plain: nothing
GRANT ALL PRIVILEGES ON SCHEMA shop TO `auditor`;

-- plain: nothing
REVOKE MODIFY ON sales FROM auditor;

-- rows: ('auditor', 'role', 'TABLE_READ_DATA', 'TABLE', 'shop.sales'), ('auditor', 'role', 'CATALOG_MANAGE_CONTENT', 'SCHEMA', 'shop')
SELECT * EXCEPT (object_id) FROM information_schema.grants WHERE object_name LIKE 'shop%';
