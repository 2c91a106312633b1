CREATE SCHEMA IF NOT EXISTS reports;

-- It has no lag of its own, so it is refreshed when a view that reads it is.
CREATE MATERIALIZED VIEW reports.sales (
  CONSTRAINT has_amount CHECK (amount > 0) ON VIOLATION BLOCK
) AS
SELECT o.id, o.ordered_on, o.product_id, o.quantity, o.amount, c.country
FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id
WHERE o.status <> 'returned';

CREATE MATERIALIZED VIEW reports.revenue_by_country TARGET_LAG = '1 minute' AS
SELECT country, count(*) AS orders, sum(amount) AS revenue
FROM reports.sales GROUP BY country;

CREATE MATERIALIZED VIEW reports.revenue_by_product TARGET_LAG = '5 minutes' AS
SELECT p.name, sum(s.quantity) AS quantity, sum(s.amount) AS revenue
FROM reports.sales s JOIN shop.products p ON p.id = s.product_id GROUP BY p.name;
