-- Letter case and qualified names

SELECT ID, STATUS FROM ORDERS WHERE AMOUNT > 50;

Select Count(*) As Total From Shop.Orders;

SELECT Orders.Id, SHOP.ORDERS.amount FROM shop.orders;

SELECT shop.orders.id, orders.status FROM orders;

SELECT shop.customers.address.city FROM shop.customers;

SELECT O.id FROM orders o WHERE o.IS_GIFT;

SELECT "shop"."orders"."id" FROM "shop"."orders";

SELECT a, b FROM items AS renamed(a, b) WHERE quantity > 2;

WITH Recent AS (SELECT id FROM orders WHERE id > 110) SELECT * FROM RECENT;

SELECT shop.id FROM orders shop;

INSERT INTO ITEMS (ORDER_ID, Product_Id, quantity) VALUES (105, 5, 1);

UPDATE Shop.Items SET QUANTITY = ITEMS.quantity + 1 WHERE Items.Order_Id = 105;

DELETE FROM shop.items WHERE shop.items.order_id = 105;

CREATE TABLE SalesTargets (RegionName VARCHAR, Target INT);

INSERT INTO salestargets VALUES ('North', 10);

SELECT regionname, TARGET FROM SALESTARGETS;

CREATE TABLE IF NOT EXISTS salestargets (other INT);

ALTER TABLE salestargets RENAME COLUMN TARGET TO Goal;

MERGE INTO SALESTARGETS T USING (SELECT 'North' AS REGIONNAME) S ON t.regionname = s.RegionName WHEN MATCHED THEN UPDATE SET GOAL = 11;

CREATE OR REPLACE TABLE SalesTargets AS SELECT 1 AS Goal;

DROP TABLE salestargets;

-- Quoted names and Unicode

CREATE TABLE "Order Notes" ("Order #" INT, "select" VARCHAR, "unit.price" DOUBLE, "say ""hi""" VARCHAR, "2024" INT);

INSERT INTO "Order Notes" VALUES (101, 'a;b', 1.5, '-- no comment', 1), (102, '/* nor this */', NULL, '`tick`', 2);

SELECT n."Order #", "select", "unit.price" * 2 AS "Twice (€)" FROM shop."Order Notes" n WHERE "2024" = 1;

UPDATE "Order Notes" SET "say ""hi""" = 'at 10:30 :sharp' WHERE "unit.price" IS NULL;

CREATE VIEW "Notes-View" AS SELECT "Order #", "say ""hi""" FROM "Order Notes";

DROP VIEW "Notes-View";

DROP TABLE "Order Notes";

CREATE TABLE größen (größe VARCHAR, 数量 INT);

INSERT INTO größen VALUES ('groß 🧥', 2), ('é', 1);

SELECT größe, 数量 FROM shop.größen WHERE größe LIKE '%🧥';

-- Names that are also words of the language

CREATE TABLE history (version INT, timestamp TIMESTAMP, user VARCHAR, comment VARCHAR, date DATE, value INT, partition INT);

INSERT INTO history VALUES (1, '2024-01-01', 'ada', 'first', '2024-01-02', 3, 4);

SELECT version, timestamp, user, comment, date, value, partition FROM history;

SELECT version AS of_record, h.user FROM shop.history h;

CREATE TABLE files AS SELECT 1 AS size;

SELECT size FROM shop.files;

-- Comments and punctuation

-- What's the largest order?
SELECT max(amount) AS top -- in euros; isn't "net"
  FROM orders; -- done

SELECT /* inline */ id /* outer /* nested */ */ FROM/**/orders WHERE id = 101

SELECT 1 AS one;;

SELECT id, status, FROM orders WHERE id = 101   ;

SELECT total: sum(amount), n:count(*) FROM orders;

SELECT tags[1:id] AS some, {k:id} AS boxed FROM customers;

SELECT id "Order", amount net FROM orders;

SELECT 'VERSION AS OF 1' AS a, 'one '
  'two' AS b;
