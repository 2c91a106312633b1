-- A small shop. Customer 6 has no order, order 112 no customer, and product 5 was never sold.

CREATE TABLE customers (
  id INTEGER NOT NULL, name VARCHAR, email VARCHAR, country VARCHAR, joined DATE, referrer INTEGER,
  tags VARCHAR[], address STRUCT(city VARCHAR, zip VARCHAR)
);

INSERT INTO customers VALUES
  (1, 'Ada Marsh', 'ada@example.com', 'GB', '2023-01-15', NULL, ['vip', 'early'], {city: 'Leeds', zip: 'LS1'}),
  (2, 'Jörg Weiß', 'JOERG@Example.org', 'DE', '2023-03-31', 1, ['early'], {city: 'Köln', zip: '50667'}),
  (3, 'Pat O''Neil', NULL, 'US', '2023-07-04', 1, [], {city: 'Boise', zip: NULL}),
  (4, '林 美', 'mei@example.net', 'JP', '2023-12-31', 2, NULL, {city: '京都', zip: '600'}),
  (5, '  sam lee ', 'sam+shop@example.com', 'US', '2024-02-29', 4, ['vip', 'trade'], NULL),
  (6, 'Noor Aziz', '', NULL, '2024-03-10', NULL, ['trade'], {city: 'Leeds', zip: 'LS2'});

CREATE TABLE products (id INTEGER, title VARCHAR, category VARCHAR, price DECIMAL(8, 2), weight DOUBLE, specs MAP(VARCHAR, VARCHAR));

INSERT INTO products VALUES
  (1, 'Kettle', 'kitchen', 29.90, 1.25, MAP {'colour': 'red', 'volts': '230'}),
  (2, 'Mug', 'kitchen', 6.50, 0.25, MAP {'colour': 'white'}),
  (3, 'Lamp', 'office', 45.00, 2.5, MAP {'volts': '110'}),
  (4, 'Pen 100%', 'office', 1.20, NULL, MAP {}),
  (5, 'Rake', 'garden', 18.75, 1.75, NULL);

CREATE TABLE orders (id BIGINT, customer_id INTEGER, ordered_at TIMESTAMP, status VARCHAR, amount DECIMAL(10, 2), is_gift BOOLEAN);

INSERT INTO orders VALUES
  (101, 1, '2024-01-05 09:15:00', 'shipped', 42.90, false),
  (102, 2, '2024-01-20 18:40:30', 'shipped', 45.00, true),
  (103, 1, '2024-01-31 23:59:59', 'returned', 6.50, false),
  (104, 3, '2024-02-01 00:00:00', 'shipped', 102.00, NULL),
  (105, 4, '2024-02-14 12:00:00', 'cancelled', NULL, true),
  (106, 1, '2024-02-29 07:30:00', 'shipped', 29.90, false);

INSERT INTO orders VALUES
  (107, 5, '2024-03-10 02:30:00', 'open', 26.00, false),
  (108, 2, '2024-03-31 01:30:00', 'shipped', 74.90, false),
  (109, 3, '2024-03-31 22:10:00', 'open', 2.40, true),
  (110, 5, '2024-04-02 14:05:00', 'shipped', 45.00, false),
  (111, 1, '2024-04-15 16:45:10.25', 'open', 59.80, NULL),
  (112, NULL, '2024-04-30 11:00:00', NULL, 13.00, false);

CREATE TABLE items AS
SELECT * FROM (VALUES
  (101, 1, 1), (101, 2, 2), (102, 3, 1), (103, 2, 1), (104, 3, 2), (104, 4, 10), (106, 1, 1), (107, 2, 4),
  (108, 1, 1), (108, 3, 1), (109, 4, 2), (110, 3, 1), (111, 1, 2), (112, 2, 2)
) AS v(order_id, product_id, quantity);

CREATE TABLE events (id INTEGER, customer_id INTEGER, seen TIMESTAMPTZ, kind VARCHAR, payload VARCHAR) ;

INSERT INTO events VALUES
  (1, 1, '2024-03-30 22:50:00+00', 'view', '{"page": "/", "ms": 120, "device": {"os": "ios"}}'),
  (2, 1, '2024-03-30 23:05:00+00', 'cart', '{"page": "/cart", "ms": 340, "skus": [1, 2]}'),
  (3, 1, '2024-03-31 01:10:00+00', 'buy', '{"page": "/pay", "ms": 910, "skus": [1], "total": 29.9}'),
  (4, 2, '2024-03-31 03:20:00+02', 'view', '{"page": "/", "ms": 95, "device": {"os": "linux"}}'),
  (5, 2, '2024-03-31 03:25:00+02', 'cart', '{"page": "/cart", "ms": null, "skus": []}'),
  (6, 3, '2024-03-31 20:00:00-07', 'view', '{"page": "/sale?from=mail&id=7"}'),
  (7, 4, '2024-04-01 09:00:00+09', 'view', NULL);
