name: Shop sales
description: What the shop has sold, and to whom. A click on a country or a category filters the rest.
namespace: [shop]
cells:
  - name: period
    title: Ordered
    input: {type: date_range, default: {from: 2025-01-06, to: 2025-11-30}}
  - name: country
    title: Country
    input:
      type: list
      sql: SELECT DISTINCT country FROM customers ORDER BY country
  - name: category
    title: Category
    input:
      type: list
      sql: SELECT DISTINCT category FROM products ORDER BY category
  - name: sales
    title: Orders in the period
    hidden: true
    sql: |
      SELECT o.ordered_on, o.amount, o.status, o.customer_id, c.country, p.name AS product, p.category
      FROM orders o JOIN customers c ON c.id = o.customer_id JOIN products p ON p.id = o.product_id
      WHERE (:period_from IS NULL OR o.ordered_on >= :period_from)
        AND (:period_to IS NULL OR o.ordered_on <= :period_to)
  - name: chosen
    title: Of those, the chosen ones
    hidden: true
    sql: |
      SELECT * FROM sales
      WHERE (:country IS NULL OR country = :country) AND (:category IS NULL OR category = :category)
  - name: months
    title: Each month
    hidden: true
    sql: |
      SELECT CAST(date_trunc('month', ordered_on) AS DATE) AS month, sum(amount) AS revenue, count(*) AS orders,
             count(DISTINCT customer_id) AS customers, avg(CASE WHEN status = 'returned' THEN 1 ELSE 0 END) AS returned
      FROM chosen GROUP BY 1
  - name: revenue
    title: Revenue in the last month
    sql: SELECT month, revenue FROM months
    show: {as: number, x: month, y: [revenue], format: EUR}
    place: {x: 0, y: 0, w: 3, h: 3}
  - name: order_count
    title: Orders in the last month
    sql: SELECT month, orders FROM months
    show: {as: number, x: month, y: [orders]}
    place: {x: 3, y: 0, w: 3, h: 3}
  - name: buyers
    title: Customers in the last month
    sql: SELECT month, customers FROM months
    show: {as: number, x: month, y: [customers]}
    place: {x: 6, y: 0, w: 3, h: 3}
  - name: return_rate
    title: Returned in the last month
    sql: SELECT month, returned FROM months
    show: {as: number, x: month, y: [returned], format: percent}
    place: {x: 9, y: 0, w: 3, h: 3}
  - name: by_week
    title: Revenue by week
    sql: |
      SELECT CAST(date_trunc('week', ordered_on) AS DATE) AS week, category, sum(amount) AS revenue
      FROM chosen GROUP BY 1, 2 ORDER BY 1, 2
    show: {as: area, x: week, y: [revenue], series: category, format: EUR, stacked: true}
    place: {x: 0, y: 3, w: 8, h: 6}
  - name: by_category
    title: Revenue by category
    sql: |
      SELECT category, sum(amount) AS revenue FROM sales
      WHERE :country IS NULL OR country = :country GROUP BY category ORDER BY category
    show: {as: pie, x: category, y: [revenue], format: EUR, filters: category}
    place: {x: 8, y: 3, w: 4, h: 6}
  - name: by_country
    title: Revenue by country
    sql: |
      SELECT country, sum(amount) AS revenue FROM sales
      WHERE :category IS NULL OR category = :category GROUP BY country ORDER BY revenue DESC
    show: {as: bar, x: country, y: [revenue], format: EUR, filters: country}
    place: {x: 0, y: 9, w: 6, h: 6}
  - name: best_products
    title: Best products
    sql: |
      SELECT product, category, count(*) AS orders, sum(amount) AS revenue
      FROM chosen GROUP BY product, category ORDER BY revenue DESC LIMIT 10
    place: {x: 6, y: 9, w: 6, h: 6}
