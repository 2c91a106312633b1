-- Dates and time zones

SELECT date_trunc('month', ordered_at) AS month, sum(amount) AS revenue FROM orders GROUP BY 1 ORDER BY 1;

SELECT extract(year FROM joined) AS y, quarter(joined) AS q, weekofyear(joined) AS w, dayname(joined) AS d, last_day(joined) AS e FROM customers;

SELECT joined + 30 AS trial_ends, joined + INTERVAL 1 YEAR AS renews, date_add(joined, INTERVAL '-1 month') AS before FROM customers;

SELECT datediff('day', joined, DATE '2024-06-01') AS days, age(TIMESTAMP '2024-06-01', joined) AS tenure FROM customers;

SELECT strftime(ordered_at, '%d/%m/%Y %H:%M') AS shown, ordered_at::TIME AS clock, epoch_ms(ordered_at) AS ms FROM orders;

SELECT strptime('31.03.2024', '%d.%m.%Y') AS parsed, try_strptime('soon', '%Y') AS bad, make_date(2024, 2, 29) AS leap, to_timestamp(1711846800) AS unix;

SELECT id, seen AT TIME ZONE 'Europe/Berlin' AS berlin, timezone('Asia/Tokyo', seen)::DATE AS tokyo FROM events;

SELECT id, ordered_at AT TIME ZONE 'America/New_York' AS instant FROM orders;

SELECT id FROM events WHERE seen >= TIMESTAMPTZ '2024-03-31 03:00:00+02' AND seen < DATE '2024-04-01';

SELECT time_bucket(INTERVAL '6 hours', seen) AS bucket, count(*) AS n FROM events GROUP BY 1;

SELECT d::DATE AS day, count(o.id) AS n FROM generate_series(DATE '2024-01-30', DATE '2024-02-02', INTERVAL 1 DAY) AS days(d)
  LEFT JOIN orders o ON o.ordered_at::DATE = d GROUP BY 1 ORDER BY 1;

SELECT count(*) AS n FROM orders WHERE ordered_at < current_date - INTERVAL 7 DAY AND ordered_at < now() AND ordered_at < current_timestamp;

SELECT today() = current_date AS same, localtimestamp > TIMESTAMP '2024-01-01' AS later;

-- Text and numbers

SELECT upper(trim(name)) AS loud, length(name) AS letters, strlen(name) AS bytes, strip_accents(name) AS bare FROM customers;

SELECT lower(split_part(nullif(email, ''), '@', 2)) AS domain, count(*) AS n FROM customers GROUP BY 1;

SELECT name || ' <' || email || '>' AS piped, concat(name, email) AS joined, concat_ws(', ', address.city, country) AS place FROM customers;

SELECT id FROM customers WHERE email ILIKE '%@example.org' OR name LIKE 'Pat%' OR name SIMILAR TO 'N.*z';

SELECT title FROM products WHERE title LIKE '%!%' ESCAPE '!';

SELECT regexp_extract(email, '^(\w+)', 1) AS login, regexp_replace(name, '\s+', '_', 'g') AS slug, regexp_matches(email, '\+') AS plus FROM customers;

SELECT substring(title FROM 2 FOR 3) AS mid, left(title, 1) AS initial, title[-2:] AS tail, position('e' IN title) AS e, lpad(id::TEXT, 4, '0') AS sku FROM products;

SELECT md5(cast(coalesce(cast(order_id AS TEXT), '_null_') || '-' || coalesce(cast(product_id AS TEXT), '_null_') AS TEXT)) AS surrogate_key FROM items;

SELECT printf('%s costs %.2f', title, price) AS a, format('{:>8}', title) AS b, sha256(title) AS c, to_base64(encode(title)) AS d FROM products;

SELECT name, levenshtein(name, 'Ada March') AS edits, jaro_winkler_similarity(name, 'Ada March') AS score FROM customers;

SELECT name FROM customers ORDER BY name.trim() COLLATE NOCASE;

SELECT name FROM customers ORDER BY name COLLATE de;

SELECT try_cast(address.zip AS INTEGER) AS zip, ifnull(country, '?') AS country, if(referrer IS NULL, 'direct', 'referred') AS channel FROM customers;

SELECT 7 / 2 AS a, 7 // 2 AS b, -7 % 3 AS c, 2 ** 10 AS d, 1_000_000 AS e, 1e3 AS f, greatest(1, NULL, 3) AS g;

SELECT floor(price / 10) * 10 AS bin, ceil(price) AS up, round(price, 1) AS near, ln(price) AS log, abs(-price) AS size FROM products;

SELECT typeof(id) AS a, typeof(amount) AS b, typeof(ordered_at) AS c, typeof(is_gift) AS d FROM orders LIMIT 1;

SELECT count(DISTINCT uuid()) AS ids, bool_and(random() < 1) AS below_one, count(DISTINCT hash(id)) AS hashes FROM orders;

SELECT $$it's$$ AS dollar, E'a\tb' AS escaped, '\xCA\xFE'::BLOB AS bytes;

-- JSON

SELECT id, payload ->> 'page' AS page, (payload ->> '$.ms')::INT AS ms, payload -> 'device' ->> 'os' AS os FROM events;

SELECT id FROM events WHERE json_extract_string(payload, '$.device.os') = 'ios';

SELECT id, json_keys(payload) AS keys, json_array_length(payload, '$.skus') AS skus, json_valid(payload) AS valid FROM events;

SELECT id, unnest(from_json(payload -> 'skus', '["INTEGER"]')) AS sku FROM events;

SELECT e.id, j.key, j.type FROM events e, json_each(e.payload) j WHERE e.id < 3;

SELECT json_transform(payload, '{"page": "VARCHAR", "ms": "INTEGER"}') AS parsed FROM events;

SELECT json_object('id', id, 'tags', tags) AS doc, to_json(address) AS address FROM customers;

SELECT json_group_array(title) AS titles, json_group_object(title, id) AS ids FROM products WHERE category = 'garden';

SELECT id, (payload::JSON).device.os AS os FROM events;

-- Lists, structs and maps

SELECT id, unnest(tags) AS tag FROM customers;

SELECT tag, count(*) AS n FROM customers CROSS JOIN unnest(tags) AS t(tag) GROUP BY tag;

SELECT * FROM unnest(['gold', 'silver']) WITH ORDINALITY AS medals(metal, place);

SELECT id, tags[1] AS first, len(tags) AS n, array_to_string(tags, '|') AS flat FROM customers WHERE list_contains(tags, 'vip') OR 'trade' = ANY (tags);

SELECT customer_id, array_agg(id ORDER BY id DESC) AS ids, list_sort(list(DISTINCT status)) AS statuses FROM orders GROUP BY 1;

SELECT list_transform(tags, lambda t: upper(t)) AS loud, [t FOR t IN tags IF t <> 'vip'] AS others FROM customers;

-- plain: SELECT list_filter(tags, lambda t: t <> 'vip') AS others FROM customers
SELECT list_filter(tags, t -> t <> 'vip') AS others FROM customers;

SELECT id, ARRAY(SELECT o.id FROM orders o WHERE o.customer_id = c.id ORDER BY o.id) AS orders FROM customers c;

SELECT id, address.* FROM customers;

SELECT c.address.city, address['zip'] AS zip FROM customers c WHERE address.city = 'Leeds';

SELECT order_id, list({product: product_id, n: quantity} ORDER BY product_id) AS lines FROM items GROUP BY 1;

SELECT struct_insert(address, country := country) AS full_address FROM customers WHERE address IS NOT NULL;

SELECT id, specs['colour'] AS colour, map_keys(specs) AS keys, cardinality(specs) AS n FROM products;

SELECT id, unnest(map_entries(specs), recursive := true) FROM products;

SELECT histogram(status) AS counts FROM orders;

SELECT list_cosine_similarity([1.0, 2.0], [weight, 1.0]) AS likeness FROM products WHERE weight IS NOT NULL;
