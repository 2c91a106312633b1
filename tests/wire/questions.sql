-- After its subject, each query has the constructs of one that the tool sends.

-- Metabase: what may be read
WITH allowed AS (
  SELECT NULL AS role, o.place AS schema, o.thing AS table,
    pg_catalog.has_any_column_privilege(current_user, '"' || o.place || '"."' || o.thing || '"', 'SELECT') AS select
  FROM (SELECT schemaname AS place, tablename AS thing FROM pg_catalog.pg_tables
        UNION SELECT schemaname, viewname FROM pg_catalog.pg_views
        UNION SELECT schemaname, matviewname FROM pg_catalog.pg_matviews) o
  WHERE o.place = 'sales' AND pg_catalog.has_schema_privilege(current_user, o.place, 'USAGE'))
SELECT a.* FROM allowed a ORDER BY 3

-- Metabase: tables
SELECT "c"."relname" AS "name", CASE "c"."relkind" WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' END AS "type",
  d.description
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace LEFT JOIN
  "pg_catalog"."pg_description" d ON d.objoid = c.oid AND d.objsubid = 0 AND d.classoid = 'pg_class'::regclass
  LEFT JOIN "pg_stat_user_tables" s ON s.schemaname = n.nspname AND s.relname = c.relname
WHERE n.nspname !~ '^pg_' AND n.nspname IN ('sales') ORDER BY "type", "name"

-- Metabase: fields
SELECT c.column_name, FORMAT('"%s"."%s"', c.udt_schema, c.udt_name), c.ordinal_position - 1, k.column_name IS NOT NULL,
  COL_DESCRIPTION(CAST(CAST(FORMAT('%I.%I', CAST(c.table_schema AS TEXT), CAST(c.table_name AS TEXT)) AS REGCLASS) AS
    OID),
                  c.ordinal_position), is_identity <> 'NO', is_generated = 'ALWAYS', column_default, is_nullable
FROM "information_schema"."columns" AS c LEFT JOIN (
  SELECT u.table_name, u.column_name FROM information_schema.table_constraints t
  JOIN information_schema.key_column_usage u ON u.constraint_name = t.constraint_name WHERE t.constraint_type =
    'PRIMARY KEY'
) k ON k.table_name = c.table_name AND k.column_name = c.column_name
WHERE c.table_schema !~ '^information_schema|pg_' AND c.table_name = 'every' ORDER BY 3

-- Metabase: enums
SELECT nspname, typname FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
WHERE t.oid IN (SELECT DISTINCT enumtypid FROM pg_enum e)

-- DBeaver: attributes
SELECT a.attname, a.atttypid, a.atttypmod, a.attlen, a.attnotnull, pg_catalog.pg_get_expr(f.adbin, f.adrelid, true),
  d.description
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace JOIN pg_catalog.pg_attribute a ON
  a.attrelid = c.oid
  LEFT OUTER JOIN pg_catalog.pg_attrdef f ON (f.adrelid = a.attrelid AND f.adnum = a.attnum)
  LEFT OUTER JOIN pg_catalog.pg_description d ON (d.objoid = c.oid AND d.objsubid = a.attnum)
  LEFT OUTER JOIN pg_depend e ON e.refobjid = a.attrelid AND e.deptype = 'i' AND e.refobjsubid = a.attnum AND e.classid
    = e.refclassid
WHERE NOT a.attisdropped AND a.attnum > 0 AND c.relkind NOT IN ('i', 'I', 'c') AND c.oid = 'sales.every'::regclass ORDER
  BY a.attnum

-- DBeaver: indexes and constraints
SELECT pg_catalog.pg_get_expr(i.indpred, i.indrelid), pg_catalog.pg_relation_size(i.indexrelid),
  pg_catalog.pg_stat_get_numscans(i.indexrelid), substring(pg_get_constraintdef(k.oid), 7)
FROM pg_catalog.pg_index i LEFT JOIN pg_constraint k ON k.conindid = i.indexrelid WHERE i.indrelid =
  'sales.every'::regclass

-- DBeaver: types
SELECT t.oid, t.typname, t.typcategory, t.typelem, t.typinput = 'pg_catalog.array_in'::regproc, format_type(t.oid,
  NULL),
  format_type(nullif(t.typbasetype, 0), t.typtypmod), n.nspname = ANY(current_schemas(true))
FROM pg_catalog.pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.typname =
  ANY('{int8,_text,timestamptz}') ORDER BY 1

-- DBeaver: keywords
SELECT word FROM pg_catalog.pg_get_keywords() WHERE word <> ALL ('{select}'::text[]) AND word IN ('select', 'limit')

-- Power BI: Npgsql's types
SELECT ns.nspname, t.oid, t.typname, t.kind, t.typnotnull, t.item
FROM (SELECT y.oid, y.typnamespace, y.typname, y.typnotnull, c.relkind,
        CASE WHEN p.proname = 'array_recv' THEN 'a' ELSE y.typtype END AS kind,
        CASE WHEN p.proname = 'array_recv' THEN y.typelem WHEN y.typtype = 'r' THEN rngsubtype
          WHEN y.typtype = 'm' THEN (SELECT rngtypid FROM pg_range WHERE rngmultitypid = y.oid) END AS item
      FROM pg_type AS y LEFT JOIN pg_class AS c ON (c.oid = y.typrelid) LEFT JOIN pg_proc AS p ON p.oid = y.typreceive
        LEFT JOIN pg_range ON (pg_range.rngtypid = y.oid)) AS t JOIN pg_namespace AS ns ON (ns.oid = typnamespace)
WHERE typname IN ('numeric', '_numeric', 'uuid') ORDER BY CASE WHEN kind = 'a' THEN 1 ELSE 0 END, 2

-- Power BI: encoding
select character_set_name from INFORMATION_SCHEMA.character_sets

-- Power BI: tables
select TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE from INFORMATION_SCHEMA.tables
where TABLE_SCHEMA not in ('information_schema', 'pg_catalog', 'by_java') order by TABLE_SCHEMA, TABLE_NAME

-- Power BI: columns
select COLUMN_NAME, ORDINAL_POSITION, IS_NULLABLE, NUMERIC_PRECISION, NUMERIC_SCALE, DATETIME_PRECISION,
  case when (data_type like '%unsigned%') then DATA_TYPE || ' unsigned' else DATA_TYPE end as DATA_TYPE
from INFORMATION_SCHEMA.columns where TABLE_SCHEMA = 'sales' and TABLE_NAME = 'every' order by ORDINAL_POSITION

-- Power BI: relationships
select p.COLUMN_NAME as PK_COLUMN_NAME, f.TABLE_NAME, f.ORDINAL_POSITION, r.CONSTRAINT_SCHEMA || '_' ||
  r.CONSTRAINT_NAME as FK_NAME
from (select distinct constraint_catalog, constraint_schema, unique_constraint_schema, constraint_name,
  unique_constraint_name
      from INFORMATION_SCHEMA.REFERENTIAL_CONSTRAINTS) r
  inner join INFORMATION_SCHEMA.KEY_COLUMN_USAGE f on f.CONSTRAINT_NAME = r.CONSTRAINT_NAME
  inner join INFORMATION_SCHEMA.KEY_COLUMN_USAGE p on p.CONSTRAINT_NAME = r.UNIQUE_CONSTRAINT_NAME
where p.TABLE_SCHEMA = 'sales' order by p.ORDINAL_POSITION

-- Power BI: a chart
select "rows"."flag" as "flag", sum(cast("rows"."small" as decimal)) as "a0"
from (select "_"."flag", "_"."small" from "sales"."every" "_" where "_"."words" <> '') "rows" group by "flag" limit
  1000001

-- Tableau: tables
SELECT relname, nspname, relkind FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE relkind IN ('r', 'v', 'm', 'f') AND nspname LIKE E'sal_s' ORDER BY 1

-- Tableau: a sheet
SELECT CAST(TRUNC(EXTRACT(YEAR FROM "e"."day")) AS INTEGER) AS "yr:day:ok", DATE_TRUNC('MONTH', CAST("e"."day" AS
  TIMESTAMP)) AS "tmn:day:ok",
  SUM(CAST("e"."small" AS DOUBLE PRECISION)) AS "sum:small:ok", CAST(MIN("e"."words") AS TEXT) AS "words"
FROM "sales"."every" "e" WHERE "e"."day" >= (DATE '2000-01-01') GROUP BY 1, 2 HAVING (COUNT(1) > 0) ORDER BY 1 ASC NULLS
  FIRST
