-- `pg_catalog` as PostgreSQL 16 has it. definitions.h says when each of these is made, and from what.

-- A number comes from a hash, so it stays while the object does. Of two that collide, the second takes the next.
CREATE TABLE carbon_schemas AS
SELECT (max(hashed - place) OVER (ORDER BY place) + place)::UINTEGER AS oid, schema_name, comment
FROM (SELECT schema_name, coalesce(comment, description) AS comment, 20000 + (hash(schema_name) % 1e8::INT8)::INT8 AS hashed,
        row_number() OVER (ORDER BY hashed, schema_name) AS place
      FROM seen_schemata WHERE schema_name NOT IN ('pg_catalog', 'information_schema'))
UNION ALL VALUES (11::UINTEGER, 'pg_catalog', NULL), (13000::UINTEGER, 'information_schema', NULL);

CREATE TABLE carbon_relations AS
SELECT (max(hashed - place) OVER (ORDER BY place) + place)::UINTEGER AS oid, s.oid AS schema_oid, table_schema, table_name,
  CASE table_type WHEN 'VIEW' THEN 'v' WHEN 'MATERIALIZED VIEW' THEN 'm' WHEN 'FOREIGN' THEN 'f' ELSE 'r' END AS kind,
  coalesce(t.comment, description) AS comment, stored_rows, size_bytes
FROM (SELECT *, 2e8::INT8 + (hash(table_id) % 18e8::INT8)::INT8 AS hashed,
        row_number() OVER (ORDER BY hashed, table_id) AS place FROM seen_tables) t
  JOIN carbon_schemas s ON schema_name = table_schema
ORDER BY table_schema, table_name;

-- The types are those that results have: see engine/results/postgres_encoder.h.
CREATE TABLE carbon_attributes AS
WITH parts AS (
  SELECT *, regexp_replace(data_type, '\[\]$', '') AS item,
    regexp_matches(item, '^(STRUCT|MAP)\(|\[\]$') AS is_nested, item <> data_type AND NOT is_nested AS is_array,
    CASE WHEN is_nested OR item = 'VARIANT' THEN 'JSON' WHEN item LIKE 'GEO%' THEN 'BLOB'
      ELSE split_part(item, '(', 1) END AS held_as,
    regexp_extract(item, '^DECIMAL\((\d+),(\d+)\)$', ['digits', 'places']) AS size
  FROM seen_columns),
own_types AS (SELECT on_duckdb, arg_min(oid, place) AS oid FROM carbon_types GROUP BY on_duckdb)
SELECT r.oid AS relation, kind, table_schema, table_name, column_name, ordinal_position::INT2 AS number, is_array,
  if(is_array, t.array_oid, t.oid) AS type_oid, if(is_array, -1, t.bytes)::INT2 AS bytes,
  coalesce(TRY_CAST(size.digits AS INT4) * 65536 + TRY_CAST(size.places AS INT4) + 4, -1) AS modifier,
  t.name AS item_name, t.sql_name AS item_sql_name, is_nullable,
  if(column_default[1] = '"', quote_literal(column_default ->> '$') || '::' || t.sql_name, column_default) AS column_default,
  coalesce(parts.comment, description) AS comment
FROM parts JOIN carbon_relations r USING (table_schema, table_name)
  LEFT JOIN own_types ON own_types.on_duckdb = held_as JOIN carbon_types t ON t.oid = coalesce(own_types.oid, 25)
ORDER BY table_schema, table_name, number;

CREATE TABLE carbon_system_tables AS
FROM (VALUES (1247::UINTEGER, 'pg_type'), (1249, 'pg_attribute'), (1255, 'pg_proc'), (1259, 'pg_class'),
  (1260, 'pg_authid'), (1262, 'pg_database'), (1213, 'pg_tablespace'), (1417, 'pg_foreign_server'), (2604, 'pg_attrdef'),
  (2606, 'pg_constraint'), (2609, 'pg_description'), (2610, 'pg_index'), (2615, 'pg_namespace'), (2618, 'pg_rewrite'),
  (2620, 'pg_trigger'), (3079, 'pg_extension'), (3256, 'pg_policy'), (3456, 'pg_collation')) AS known(number, name)
SELECT number::UINTEGER AS oid, name;

-- Nothing has an owner in Carbon, so the role 10 stands in.
CREATE VIEW pg_namespace AS
SELECT oid, schema_name AS nspname, 10::UINTEGER AS nspowner, NULL::TEXT[] AS nspacl FROM carbon_schemas;

CREATE VIEW pg_class AS
SELECT oid, table_name AS relname, schema_oid AS relnamespace, 0::UINTEGER AS reltype, 0::UINTEGER AS reloftype,
  10::UINTEGER AS relowner, if(kind IN ('r', 'm'), 2, 0)::UINTEGER AS relam, 0::UINTEGER AS relfilenode,
  0::UINTEGER AS reltablespace, least(ceil(coalesce(size_bytes, 0) / 8192.0), 2147483647)::INT4 AS relpages,
  coalesce(stored_rows, -1)::FLOAT AS reltuples, 0 AS relallvisible, 0::UINTEGER AS reltoastrelid, false AS relhasindex,
  false AS relisshared, 'p' AS relpersistence, kind AS relkind, coalesce(attributes, 0)::INT2 AS relnatts,
  0::INT2 AS relchecks, false AS relhasrules, false AS relhastriggers, false AS relhassubclass, false AS relrowsecurity,
  false AS relforcerowsecurity, true AS relispopulated, 'd' AS relreplident, false AS relispartition,
  0::UINTEGER AS relrewrite, 0::UINTEGER AS relfrozenxid, 0::UINTEGER AS relminmxid, NULL::TEXT[] AS relacl,
  NULL::TEXT[] AS reloptions, NULL::TEXT AS relpartbound
FROM (FROM carbon_relations UNION ALL BY NAME
      SELECT oid, name AS table_name, 11::UINTEGER AS schema_oid, 'r' AS kind FROM carbon_system_tables)
  LEFT JOIN (SELECT relation, count(*) AS attributes FROM carbon_attributes GROUP BY relation) ON relation = oid;

CREATE VIEW pg_attribute AS
SELECT relation AS attrelid, column_name AS attname, type_oid AS atttypid, bytes AS attlen, number AS attnum,
  -1 AS attcacheoff, modifier AS atttypmod, is_array::INT2 AS attndims, bytes BETWEEN 1 AND 8 AS attbyval, 'i' AS attalign,
  if(bytes < 0, 'x', 'p') AS attstorage, '' AS attcompression, is_nullable = 'NO' AS attnotnull,
  column_default IS NOT NULL AS atthasdef, false AS atthasmissing, '' AS attidentity, '' AS attgenerated,
  false AS attisdropped, true AS attislocal, 0::INT2 AS attinhcount, (-1)::INT2 AS attstattarget,
  0::UINTEGER AS attcollation, NULL::TEXT[] AS attacl, NULL::TEXT[] AS attoptions, NULL::TEXT[] AS attfdwoptions,
  NULL::TEXT[] AS attmissingval
FROM carbon_attributes;

CREATE VIEW pg_attrdef AS
SELECT (row_number() OVER (ORDER BY relation, number))::UINTEGER AS oid, relation AS adrelid, number AS adnum,
  column_default AS adbin
FROM carbon_attributes WHERE column_default IS NOT NULL;

CREATE VIEW pg_description AS
SELECT objoid, classoid::UINTEGER AS classoid, objsubid::INT4 AS objsubid, description
FROM (SELECT oid, 2615, 0, comment FROM carbon_schemas UNION ALL SELECT oid, 1259, 0, comment FROM carbon_relations
      UNION ALL SELECT relation, 1259, number, comment FROM carbon_attributes) AS said(objoid, classoid, objsubid, description)
WHERE description IS NOT NULL;

-- Drivers know a type by the names of the functions that read and write it.
CREATE TABLE carbon_type_functions AS
SELECT (4 * oid + place)::UINTEGER AS oid,
  name || if(regexp_matches(name, '^(array|date|interval|json|numeric|time|uuid)'), '_', '') || deed AS name
FROM (SELECT oid, name FROM carbon_types UNION ALL SELECT 1, 'array'),
  (VALUES (0, 'in'), (1, 'out'), (2, 'recv'), (3, 'send')) AS deeds(place, deed);

CREATE VIEW pg_type AS
SELECT oid, name AS typname, 11::UINTEGER AS typnamespace, 10::UINTEGER AS typowner, bytes::INT2 AS typlen,
  bytes BETWEEN 1 AND 8 AS typbyval, 'b' AS typtype, category AS typcategory, false AS typispreferred, true AS typisdefined,
  ',' AS typdelim, 0::UINTEGER AS typrelid, 0::regproc AS typsubscript, item::UINTEGER AS typelem,
  array_oid::UINTEGER AS typarray, (4 * kin)::regproc AS typinput, (4 * kin + 1)::regproc AS typoutput,
  (4 * kin + 2)::regproc AS typreceive, (4 * kin + 3)::regproc AS typsend, 0::regproc AS typmodin, 0::regproc AS typmodout,
  0::regproc AS typanalyze, 'i' AS typalign, if(bytes < 0, 'x', 'p') AS typstorage, false AS typnotnull,
  0::UINTEGER AS typbasetype, -1 AS typtypmod, 0 AS typndims, 0::UINTEGER AS typcollation, NULL::TEXT AS typdefaultbin,
  NULL::TEXT AS typdefault, NULL::TEXT[] AS typacl
FROM (SELECT oid, name, bytes, category, 0 AS item, array_oid, oid AS kin FROM carbon_types
      UNION ALL SELECT array_oid, '_' || name, -1, 'A', oid, 0, 1 FROM carbon_types);

CREATE VIEW pg_proc AS
SELECT oid, name AS proname, 11::UINTEGER AS pronamespace, 10::UINTEGER AS proowner, 12::UINTEGER AS prolang,
  1::FLOAT AS procost, 0::FLOAT AS prorows, 0::UINTEGER AS provariadic, 'f' AS prokind, false AS prosecdef,
  false AS proleakproof, true AS proisstrict, false AS proretset, 'i' AS provolatile, 's' AS proparallel, 0::INT2 AS pronargs,
  0::INT2 AS pronargdefaults, 25::UINTEGER AS prorettype, '' AS proargtypes, NULL::UINTEGER[] AS proallargtypes,
  NULL::TEXT[] AS proargmodes, NULL::TEXT[] AS proargnames, NULL::TEXT AS proargdefaults, name AS prosrc,
  NULL::TEXT AS probin, NULL::TEXT AS prosqlbody, NULL::TEXT[] AS proconfig, NULL::TEXT[] AS proacl
FROM carbon_type_functions;

CREATE VIEW pg_am AS SELECT 2::UINTEGER AS oid, 'iceberg' AS amname, 0::regproc AS amhandler, 't' AS amtype;

CREATE VIEW pg_foreign_server AS
SELECT 1::UINTEGER AS oid, 'connection' AS srvname, 10::UINTEGER AS srvowner, 0::UINTEGER AS srvfdw, NULL::TEXT AS srvtype,
  NULL::TEXT AS srvversion, NULL::TEXT[] AS srvacl, NULL::TEXT[] AS srvoptions;

CREATE VIEW pg_foreign_table AS
SELECT oid AS ftrelid, 1::UINTEGER AS ftserver, NULL::TEXT[] AS ftoptions FROM carbon_relations WHERE kind = 'f';

CREATE VIEW pg_database AS
SELECT 16384::UINTEGER AS oid, current_database() AS datname, 10::UINTEGER AS datdba, 6 AS encoding, 'c' AS datlocprovider,
  false AS datistemplate, true AS datallowconn, -1 AS datconnlimit, 0::UINTEGER AS datfrozenxid, 0::UINTEGER AS datminmxid,
  1663::UINTEGER AS dattablespace, 'C' AS datcollate, 'C' AS datctype, NULL::TEXT AS daticulocale, NULL::TEXT AS daticurules,
  NULL::TEXT AS datcollversion, NULL::TEXT[] AS datacl;

CREATE VIEW pg_tablespace AS
SELECT 1663::UINTEGER AS oid, 'pg_default' AS spcname, 10::UINTEGER AS spcowner, NULL::TEXT[] AS spcacl,
  NULL::TEXT[] AS spcoptions;

CREATE VIEW pg_roles AS
SELECT rolname, false AS rolsuper, true AS rolinherit, false AS rolcreaterole, false AS rolcreatedb, oid <> 10 AS rolcanlogin,
  false AS rolreplication, -1 AS rolconnlimit, '********' AS rolpassword, NULL::TIMESTAMPTZ AS rolvaliduntil,
  false AS rolbypassrls, NULL::TEXT[] AS rolconfig, oid::UINTEGER AS oid
FROM (VALUES (10, 'carbon'), (16385, current_user())) AS known(oid, rolname);

CREATE VIEW pg_user AS
SELECT rolname AS usename, oid AS usesysid, false AS usecreatedb, false AS usesuper, false AS userepl, false AS usebypassrls,
  rolpassword AS passwd, rolvaliduntil AS valuntil, rolconfig AS useconfig
FROM pg_roles WHERE rolcanlogin;

CREATE VIEW pg_settings AS
SELECT name, setting, NULL::TEXT AS unit, 'Client Connection Defaults' AS category, '' AS short_desc, NULL::TEXT AS extra_desc,
  'user' AS context, 'string' AS vartype, 'session' AS source, NULL::TEXT AS min_val, NULL::TEXT AS max_val,
  NULL::TEXT[] AS enumvals, setting AS boot_val, setting AS reset_val, NULL::TEXT AS sourcefile, NULL::INT4 AS sourceline,
  false AS pending_restart
FROM carbon_settings;

CREATE VIEW pg_tables AS
SELECT table_schema AS schemaname, table_name AS tablename, 'carbon' AS tableowner, NULL::TEXT AS tablespace,
  false AS hasindexes, false AS hasrules, false AS hastriggers, false AS rowsecurity
FROM carbon_relations WHERE kind = 'r';

CREATE VIEW pg_views AS
SELECT table_schema AS schemaname, table_name AS viewname, 'carbon' AS viewowner, pg_get_viewdef(oid) AS definition
FROM carbon_relations WHERE kind = 'v';

CREATE VIEW pg_matviews AS
SELECT table_schema AS schemaname, table_name AS matviewname, 'carbon' AS matviewowner, NULL::TEXT AS tablespace,
  false AS hasindexes, true AS ispopulated, pg_get_viewdef(oid) AS definition
FROM carbon_relations WHERE kind = 'm';

CREATE VIEW pg_stat_user_tables AS
SELECT oid AS relid, table_schema AS schemaname, table_name AS relname, stored_rows AS n_live_tup
FROM carbon_relations WHERE kind IN ('r', 'm');

-- Each table of facts has a key and a value.
CREATE TABLE facts_regclass AS
SELECT oid, quote_ident(table_schema) || '.' || quote_ident(table_name) FROM carbon_relations
UNION ALL SELECT oid, name FROM carbon_system_tables;

CREATE TABLE facts_regnamespace AS SELECT oid, quote_ident(schema_name) FROM carbon_schemas;

CREATE TABLE facts_regproc AS SELECT oid, name FROM carbon_type_functions;

CREATE TABLE facts_regtype AS
SELECT oid, sql_name FROM carbon_types UNION ALL SELECT array_oid, sql_name || '[]' FROM carbon_types;

CREATE TABLE facts_described AS SELECT objoid || ' ' || objsubid, description FROM pg_description;

CREATE TABLE facts_placed AS
SELECT oid, table_schema FROM carbon_relations UNION ALL SELECT oid, 'pg_catalog' FROM carbon_system_tables;

CREATE TABLE facts_sized AS SELECT oid, size_bytes FROM carbon_relations;

CREATE TABLE facts_defined AS
SELECT oid, view_definition FROM carbon_relations JOIN seen_views USING (table_schema, table_name)
UNION ALL SELECT oid, view_definition FROM carbon_relations JOIN seen_materialized_views USING (table_schema, table_name);

CREATE TABLE facts_allowed AS
SELECT oid || ' ' || privilege_type, 'yes' FROM carbon_relations JOIN seen_table_privileges USING (table_schema, table_name);

CREATE TABLE facts_reserved AS SELECT keyword_name, 'yes' FROM duckdb_keywords() WHERE keyword_category = 'reserved';
