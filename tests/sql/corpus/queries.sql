-- Filters and aggregates

SELECT * FROM orders ORDER BY id;

SELECT count(*), count(amount), count(DISTINCT customer_id), sum(amount), min(ordered_at), max(status) FROM orders;

SELECT id FROM orders WHERE status IN ('open', 'returned') AND amount BETWEEN 5 AND 30;

SELECT id FROM orders WHERE status IS DISTINCT FROM 'shipped' AND is_gift IS NOT TRUE;

SELECT id FROM orders WHERE ordered_at >= '2024-02-01' AND ordered_at < '2024-03-01';

SELECT id FROM orders WHERE ordered_at::DATE = '2024-03-31' OR amount IS NULL;

SELECT id, amount FROM orders ORDER BY amount DESC NULLS FIRST, id LIMIT 4 OFFSET 1;

SELECT id FROM orders ORDER BY id DESC FETCH FIRST 3 ROWS ONLY;

SELECT status, sum(amount) AS revenue FROM orders GROUP BY 1 HAVING revenue > 20 ORDER BY 2 DESC;

SELECT status, is_gift, count(*) AS n FROM orders GROUP BY ALL ORDER BY ALL;

SELECT count(*) FILTER (WHERE is_gift) AS gifts, count_if(amount > 40) AS large, bool_or(status = 'open') AS any_open FROM orders;

SELECT median(amount) AS middle, quantile_cont(amount::DOUBLE, [0.25, 0.75]) AS quartiles, stddev(amount) AS spread, mode(status) AS usual FROM orders;

SELECT percentile_disc(0.9) WITHIN GROUP (ORDER BY amount) AS p90 FROM orders;

SELECT customer_id, arg_max(id, ordered_at) AS latest, string_agg(status, ' > ' ORDER BY ordered_at) AS path FROM orders GROUP BY customer_id;

SELECT corr(price, weight) AS r, regr_slope(price, weight) AS slope, approx_count_distinct(category) AS kinds FROM products;

SELECT CASE WHEN amount < 10 THEN 'small' WHEN amount < 50 THEN 'medium' ELSE 'large' END AS band, count(*) AS n FROM orders GROUP BY band;

SELECT id, amount * 0.2 AS tax, amount + tax AS gross, round(amount / nullif(id - 101, 0), 2) AS ratio FROM orders;

SELECT DISTINCT ON (customer_id) customer_id, id FROM orders ORDER BY customer_id, ordered_at DESC;

SELECT id, status FROM orders WHERE false;

SELECT status, is_gift, sum(amount) AS total, grouping(status, is_gift) AS level FROM orders GROUP BY ROLLUP (status, is_gift);

SELECT status, month(ordered_at) AS m, count(*) AS n FROM orders GROUP BY CUBE (status, m);

SELECT status, customer_id, avg(amount) AS mean FROM orders GROUP BY GROUPING SETS ((status), (customer_id), ());

SELECT count(*) AS n FROM orders USING SAMPLE 5 ROWS;

SELECT count(*) AS n FROM orders TABLESAMPLE (100 PERCENT);

SELECT column_name, min, max, count FROM (SUMMARIZE items);

-- Joins and subqueries

SELECT c.name, count(o.id) AS orders, coalesce(sum(o.amount), 0) AS spent
  FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.name ORDER BY spent DESC, c.name;

SELECT c.id, o.id FROM customers c FULL OUTER JOIN orders o ON o.customer_id = c.id WHERE c.id IS NULL OR o.id IS NULL;

SELECT p.category, sum(i.quantity * p.price) AS revenue FROM items i RIGHT JOIN products p ON p.id = i.product_id GROUP BY 1;

SELECT * FROM orders JOIN (SELECT order_id AS id, sum(quantity) AS units FROM items GROUP BY 1) USING (id);

SELECT a.name, b.name AS referred_by FROM customers a, customers b WHERE a.referrer = b.id;

SELECT * FROM (SELECT DISTINCT category FROM products) CROSS JOIN (VALUES (2023), (2024)) years(y);

SELECT id FROM customers c SEMI JOIN orders o ON o.customer_id = c.id AND o.is_gift;

SELECT title FROM products p ANTI JOIN items i ON i.product_id = p.id;

SELECT id FROM customers WHERE id NOT IN (SELECT customer_id FROM orders);

SELECT id FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id);

SELECT id FROM orders o WHERE amount > (SELECT avg(amount) FROM orders WHERE customer_id = o.customer_id);

SELECT title FROM products WHERE price >= ALL (SELECT price FROM products WHERE category = 'kitchen');

SELECT o.id, b.band FROM orders o JOIN (VALUES ('low', 0, 30), ('high', 30, 999)) b(band, lo, hi) ON o.amount >= b.lo AND o.amount < b.hi;

SELECT e.id, o.id AS last_order FROM events e ASOF LEFT JOIN orders o ON e.customer_id = o.customer_id AND e.seen >= o.ordered_at;

SELECT c.id, best.amount FROM customers c, LATERAL (SELECT amount FROM orders WHERE customer_id = c.id ORDER BY amount DESC LIMIT 2) best;

SELECT c.id, x.n FROM customers c LEFT JOIN LATERAL (SELECT count(*) AS n FROM events WHERE customer_id = c.id) x ON true;

-- Windows

SELECT id, row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at) AS nth FROM orders;

SELECT id, rank() OVER w AS r, dense_rank() OVER w AS d, percent_rank() OVER w AS p FROM orders WINDOW w AS (ORDER BY amount DESC);

SELECT id, sum(amount) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) AS running, ntile(4) OVER (ORDER BY id) AS quarter FROM orders;

SELECT id, avg(amount) OVER (ORDER BY ordered_at RANGE BETWEEN INTERVAL 30 DAYS PRECEDING AND CURRENT ROW) AS moving FROM orders;

SELECT id, ordered_at - lag(ordered_at) OVER (PARTITION BY customer_id ORDER BY id) AS gap, lead(id, 1, -1) OVER (ORDER BY id) AS next FROM orders;

SELECT id, last_value(amount IGNORE NULLS) OVER (ORDER BY id) AS filled FROM orders;

SELECT status, sum(amount) / sum(sum(amount)) OVER () AS share FROM orders GROUP BY status;

SELECT * FROM orders QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at DESC) = 1;

-- Common table expressions and sets

WITH source AS (SELECT * FROM shop.orders),
  renamed AS (SELECT id AS order_id, customer_id, amount FROM source WHERE status <> 'cancelled'),
  final AS (SELECT customer_id, count(*) AS orders, sum(amount) AS lifetime_value FROM renamed GROUP BY 1)
  SELECT * FROM final;

WITH orders AS (SELECT * FROM orders WHERE is_gift) SELECT count(*) AS gifts, (SELECT count(*) FROM shop.orders) AS total FROM orders;

WITH totals(who, spent) AS MATERIALIZED (SELECT customer_id, sum(amount) FROM orders GROUP BY 1)
  SELECT who FROM totals WHERE spent = (SELECT max(spent) FROM totals);

WITH RECURSIVE chain AS (
    SELECT id, 0 AS depth, [id] AS path FROM customers WHERE referrer IS NULL
    UNION ALL
    SELECT c.id, depth + 1, list_append(path, c.id) FROM customers c JOIN chain ON c.referrer = chain.id
) SELECT * FROM chain ORDER BY path;

WITH gaps AS (SELECT *, seen - lag(seen) OVER (PARTITION BY customer_id ORDER BY seen) > INTERVAL '30 minutes' AS is_new FROM events)
  SELECT id, sum(coalesce(is_new, true)::INT) OVER (PARTITION BY customer_id ORDER BY seen) AS visit FROM gaps;

SELECT customer_id FROM orders UNION SELECT customer_id FROM events ORDER BY 1;

SELECT customer_id FROM orders INTERSECT ALL SELECT customer_id FROM events;

SELECT id FROM customers EXCEPT SELECT customer_id FROM events;

SELECT id, title FROM products UNION ALL BY NAME SELECT country, id FROM customers;

(SELECT id FROM orders ORDER BY id LIMIT 1) UNION ALL (SELECT id FROM orders ORDER BY id DESC LIMIT 1);

VALUES (1, 'one'), (2, NULL);

-- Stars and pivots

FROM products;

FROM orders SELECT id, amount WHERE is_gift;

TABLE items;

SELECT * EXCLUDE (tags, address) FROM customers;

-- plain: SELECT * EXCLUDE (payload, seen) FROM events
SELECT * EXCEPT (payload, seen) FROM events;

SELECT o.* REPLACE (upper(status) AS status) RENAME (id AS order_id) FROM orders o;

SELECT max(COLUMNS('.*_id')) FROM items;

PIVOT orders ON status USING sum(amount) GROUP BY customer_id;

PIVOT orders ON status IN ('open', 'shipped') USING count(*) AS n, max(amount) AS top GROUP BY is_gift;

SELECT * FROM (SELECT customer_id, kind FROM events) PIVOT (count(*) FOR kind IN ('view' AS views, 'buy' AS buys));

WITH monthly AS (SELECT status, strftime(ordered_at, '%Y-%m') AS month, amount FROM orders)
  SELECT * FROM (PIVOT monthly ON month USING sum(amount)) ORDER BY status;

PIVOT events ON kind, customer_id USING count(*) GROUP BY id ORDER BY id LIMIT 3;

UNPIVOT (SELECT id, price::DOUBLE AS price, weight FROM products) ON price, weight INTO NAME measure VALUE reading;

SELECT id, field, text FROM customers UNPIVOT INCLUDE NULLS (text FOR field IN (email, country));
