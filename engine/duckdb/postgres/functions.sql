-- PostgreSQL's functions that tools call on its catalog. None has a subquery, which DuckDB does not take everywhere.

CREATE MACRO current_database() AS carbon_fact('session', 'database');
CREATE MACRO current_catalog() AS current_database();
CREATE MACRO current_schema() AS carbon_fact('session', 'schema');
CREATE MACRO current_schemas(implicit) AS if(implicit, ['pg_catalog', current_schema()], [current_schema()]);
CREATE MACRO current_user() AS carbon_fact('session', 'user');
CREATE MACRO session_user() AS current_user();
CREATE MACRO current_role() AS current_user();
CREATE MACRO "user"() AS current_user();
CREATE MACRO pg_backend_pid() AS carbon_fact('session', 'process')::INT4;
CREATE MACRO pg_advisory_unlock_all() AS NULL::TEXT;
CREATE MACRO pg_is_in_recovery() AS false;
CREATE MACRO pg_my_temp_schema() AS 0::UINTEGER;
CREATE MACRO pg_is_other_temp_schema(schema_oid) AS false;
CREATE MACRO pg_encoding_to_char(number) AS 'UTF8';
CREATE MACRO pg_char_to_encoding(given) AS if(upper(given) = 'UTF8', 6, -1);
CREATE MACRO pg_client_encoding() AS 'UTF8';
CREATE MACRO getdatabaseencoding() AS 'UTF8';
CREATE MACRO current_setting(wanted) AS
  coalesce(carbon_fact('session', 'setting ' || lower(wanted)), error('There is no setting ' || wanted)),
  (wanted, may_lack) AS carbon_fact('session', 'setting ' || lower(wanted));
CREATE MACRO set_config(wanted, given, is_local) AS
  if(current_setting(wanted) = given, given, error('In a query, set_config() changes nothing; use SET'));
CREATE MACRO version() AS 'PostgreSQL ' || current_setting('server_version');

CREATE MACRO quote_ident(word) AS
  if(regexp_full_match(word, '[a-z_][a-z0-9_]*') AND carbon_fact('reserved', word) IS NULL, word, '"' || replace(word, '"', '""') || '"');
CREATE MACRO quote_literal(given) AS '''' || replace(given::TEXT, '''', '''''') || '''';
CREATE MACRO carbon_format(parts, items) AS
  parts[1] || array_to_string(list_transform(parts[2:], lambda part, place:
    CASE part[1] WHEN 'I' THEN quote_ident(items[place]) WHEN 'L' THEN coalesce(quote_literal(items[place]), 'NULL')
      WHEN 's' THEN coalesce(items[place], '') ELSE error('format() takes %s, %I and %L') END || part[2:]), '');
CREATE MACRO format(form, a) AS carbon_format(string_split(form, '%'), [a::TEXT]),
  (form, a, b) AS carbon_format(string_split(form, '%'), [a::TEXT, b::TEXT]),
  (form, a, b, c) AS carbon_format(string_split(form, '%'), [a::TEXT, b::TEXT, c::TEXT]);
CREATE MACRO to_regclass(given) AS TRY_CAST(given::TEXT AS regclass);
CREATE MACRO to_regnamespace(given) AS TRY_CAST(given::TEXT AS regnamespace);
CREATE MACRO to_regtype(given) AS TRY_CAST(given::TEXT AS regtype);
CREATE MACRO carbon_key(number) AS number::INT8::TEXT;
CREATE MACRO format_type(type_oid, modifier) AS
  CASE WHEN type_oid::INT8 IN (1700, 1231) AND modifier >= 4
    THEN printf('numeric(%d,%d)', (modifier - 4) >> 16, (modifier - 4) & 65535) || if(type_oid::INT8 = 1231, '[]', '')
    WHEN type_oid IS NOT NULL THEN coalesce(carbon_fact('regtype', carbon_key(type_oid)), '-') END;

CREATE MACRO col_description(relation, number) AS carbon_fact('described', carbon_key(relation) || ' ' || number);
CREATE MACRO obj_description(thing) AS col_description(thing, 0), (thing, system_table) AS col_description(thing, 0);
CREATE MACRO shobj_description(thing, system_table) AS NULL::TEXT;
CREATE MACRO pg_table_is_visible(relation) AS carbon_fact('placed', carbon_key(relation)) IN ('pg_catalog', current_schema());
CREATE MACRO pg_type_is_visible(type_oid) AS true;
CREATE MACRO pg_function_is_visible(function_oid) AS true;
CREATE MACRO pg_collation_is_visible(collation_oid) AS true;
CREATE MACRO pg_opclass_is_visible(class_oid) AS true;
CREATE MACRO pg_conversion_is_visible(given) AS true;
CREATE MACRO pg_operator_is_visible(given) AS true;
CREATE MACRO pg_opfamily_is_visible(given) AS true;
CREATE MACRO pg_statistics_obj_is_visible(given) AS true;
CREATE MACRO pg_ts_config_is_visible(given) AS true;
CREATE MACRO pg_get_userbyid(role_oid) AS if(role_oid = 10, 'carbon', current_user());
CREATE MACRO pg_get_viewdef(relation) AS carbon_fact('defined', carbon_key(relation::regclass)),
  (relation, pretty) AS carbon_fact('defined', carbon_key(relation::regclass));
CREATE MACRO pg_get_expr(stored, relation) AS stored, (stored, relation, pretty) AS stored;
CREATE MACRO pg_get_keywords() AS TABLE
  SELECT keyword_name AS word, if(keyword_category = 'reserved', 'R', 'U') AS catcode, keyword_category AS catdesc
  FROM duckdb_keywords();

CREATE MACRO pg_table_size(relation) AS carbon_fact('sized', carbon_key(relation::regclass))::INT8;
CREATE MACRO pg_relation_size(relation) AS pg_table_size(relation);
CREATE MACRO pg_total_relation_size(relation) AS pg_table_size(relation);
CREATE MACRO pg_indexes_size(relation) AS 0::INT8;
CREATE MACRO pg_database_size(given) AS NULL::INT8;
CREATE MACRO pg_size_pretty(bytes) AS format_bytes(bytes::INT8);
CREATE MACRO pg_stat_get_numscans(relation) AS NULL::INT8;
CREATE MACRO pg_stat_get_live_tuples(relation) AS NULL::INT8;

-- These speak of the caller. Of another user they say null.
CREATE MACRO carbon_may(relation, deeds) AS
  list_bool_or([carbon_fact('allowed', carbon_key(relation::regclass) || ' ' || upper(trim(deed))) IS NOT NULL
                FOR deed IN string_split(deeds, ',')]);
CREATE MACRO carbon_for(who, answer) AS if(who::TEXT IN (current_user(), '16385'), answer, NULL);
CREATE MACRO has_table_privilege(relation, deeds) AS carbon_may(relation, deeds),
  (who, relation, deeds) AS carbon_for(who, carbon_may(relation, deeds));
CREATE MACRO has_any_column_privilege(relation, deeds) AS carbon_may(relation, deeds),
  (who, relation, deeds) AS carbon_for(who, carbon_may(relation, deeds));
CREATE MACRO has_column_privilege(relation, attribute, deeds) AS carbon_may(relation, deeds),
  (who, relation, attribute, deeds) AS carbon_for(who, carbon_may(relation, deeds));
CREATE MACRO has_schema_privilege(given, deeds) AS contains(lower(deeds), 'usage'),
  (who, given, deeds) AS carbon_for(who, contains(lower(deeds), 'usage'));
CREATE MACRO has_database_privilege(given, deeds) AS contains(lower(deeds), 'connect'),
  (who, given, deeds) AS carbon_for(who, contains(lower(deeds), 'connect'));
CREATE MACRO pg_has_role(given, deeds) AS carbon_for(given, true) IS NOT NULL,
  (who, given, deeds) AS carbon_for(who, carbon_for(given, true) IS NOT NULL);

-- For what Carbon has none of.
CREATE MACRO pg_get_constraintdef(given) AS NULL::TEXT, (given, pretty) AS NULL::TEXT;
CREATE MACRO pg_get_indexdef(given) AS NULL::TEXT, (given, number, pretty) AS NULL::TEXT;
CREATE MACRO pg_get_triggerdef(given) AS NULL::TEXT, (given, pretty) AS NULL::TEXT;
CREATE MACRO pg_get_ruledef(given) AS NULL::TEXT, (given, pretty) AS NULL::TEXT;
CREATE MACRO pg_get_partkeydef(given) AS NULL::TEXT;
CREATE MACRO pg_get_serial_sequence(relation, attribute) AS NULL::TEXT;
CREATE MACRO pg_get_statisticsobjdef_columns(given) AS NULL::TEXT;
CREATE MACRO pg_get_function_arguments(given) AS '';
CREATE MACRO pg_get_function_identity_arguments(given) AS '';
CREATE MACRO pg_get_function_result(given) AS NULL::TEXT;
CREATE MACRO pg_get_functiondef(given) AS NULL::TEXT;
CREATE MACRO pg_tablespace_location(given) AS NULL::TEXT;
CREATE MACRO pg_relation_is_publishable(relation) AS false;
CREATE MACRO pg_partition_ancestors(relation) AS unnest([]::UINTEGER[]);
CREATE MACRO pg_available_extensions() AS TABLE SELECT '' AS name, '' AS default_version, '' AS comment WHERE false;
CREATE MACRO pg_options_to_table(options) AS TABLE SELECT '' AS option_name, '' AS option_value WHERE false;

CREATE MACRO array_lower(items, dimension) AS if(len(items) > 0, 1, NULL);
CREATE MACRO array_upper(items, dimension) AS nullif(len(items), 0)::INT4;
CREATE MACRO cardinality(items) AS len(items)::INT4;
CREATE MACRO array_remove(items, unwanted) AS [item FOR item IN items IF item IS DISTINCT FROM unwanted];
CREATE MACRO _pg_expandarray(items) AS unnest(list_transform(items, lambda item, place: {'x': item, 'n': place::INT4}));
