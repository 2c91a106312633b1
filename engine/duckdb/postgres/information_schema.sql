-- `information_schema` with PostgreSQL's types and further columns. DuckDB has a schema of that name itself.

CREATE VIEW pg_info.schemata AS
SELECT catalog_name, schema_name, 'carbon' AS schema_owner, NULL::TEXT AS default_character_set_catalog,
  NULL::TEXT AS default_character_set_schema, NULL::TEXT AS default_character_set_name, NULL::TEXT AS sql_path,
  * EXCLUDE (catalog_name, schema_name)
FROM seen_schemata;

-- Tools know no type for a materialized view here.
CREATE VIEW pg_info.tables AS
SELECT * REPLACE (if(table_type = 'MATERIALIZED VIEW', 'BASE TABLE', table_type) AS table_type),
  NULL::TEXT AS self_referencing_column_name, NULL::TEXT AS reference_generation, NULL::TEXT AS user_defined_type_catalog,
  NULL::TEXT AS user_defined_type_schema, NULL::TEXT AS user_defined_type_name,
  if(table_type = 'BASE TABLE', 'YES', 'NO') AS is_insertable_into, 'NO' AS is_typed, NULL::TEXT AS commit_action
FROM seen_tables;

CREATE VIEW pg_info.columns AS
SELECT c.* REPLACE (if(is_array, 'ARRAY', item_sql_name) AS data_type, a.column_default AS column_default,
    coalesce(c.numeric_precision, CASE type_oid WHEN 23 THEN 32 WHEN 20 THEN 64 WHEN 700 THEN 24 WHEN 701 THEN 53 END)
      AS numeric_precision,
    coalesce(c.numeric_scale, CASE WHEN type_oid IN (20, 23) THEN 0 END) AS numeric_scale),
  NULL::INT4 AS character_octet_length,
  CASE WHEN type_oid = 1700 THEN 10 WHEN type_oid IN (20, 23, 700, 701) THEN 2 END AS numeric_precision_radix,
  CASE WHEN type_oid = 1082 THEN 0 WHEN type_oid IN (1083, 1114, 1184) THEN 6 END AS datetime_precision,
  NULL::TEXT AS interval_type, NULL::INT4 AS interval_precision, NULL::TEXT AS character_set_name,
  NULL::TEXT AS collation_name, NULL::TEXT AS domain_catalog, NULL::TEXT AS domain_schema, NULL::TEXT AS domain_name,
  c.table_catalog AS udt_catalog, 'pg_catalog' AS udt_schema, if(is_array, '_', '') || item_name AS udt_name,
  c.ordinal_position::TEXT AS dtd_identifier, 'NO' AS is_self_referencing, 'NO' AS is_identity,
  NULL::TEXT AS identity_generation, 'NEVER' AS is_generated, NULL::TEXT AS generation_expression, 'YES' AS is_updatable
FROM seen_columns c JOIN carbon_attributes a USING (table_schema, table_name, column_name)
-- PostgreSQL has no materialized view here. A tool that makes up for that from `pg_attribute` must not get it twice.
WHERE kind <> 'm' OR carbon_fact('session', 'reads attributes') IS NULL
ORDER BY table_schema, table_name, number;

CREATE VIEW pg_info.views AS
SELECT *, 'NONE' AS check_option, 'NO' AS is_updatable, 'NO' AS is_insertable_into FROM seen_views;

CREATE VIEW pg_info.table_privileges AS
SELECT *, 'carbon' AS grantor, 'NO' AS is_grantable, 'NO' AS with_hierarchy FROM seen_table_privileges;

CREATE VIEW pg_info.character_sets AS
SELECT NULL::TEXT AS character_set_catalog, NULL::TEXT AS character_set_schema, 'UTF8' AS character_set_name,
  'UCS' AS character_repertoire, 'UTF8' AS form_of_use;
