{# As for incremental models, the changes go straight into the MERGE, and through no staging table. #}
{% materialization snapshot, adapter='carbon' %}
  {% set relation = this.incorporate(type='table') %}
  {% set existing = load_cached_relation(this) %}
  {% if existing and not existing.is_table %}{% do exceptions.relation_wrong_type(existing, 'table') %}{% endif %}
  {% call carbon_build(relation) %}
    {% set strategy = strategy_dispatch(config.get('strategy'))(model, 'snapshotted_data', 'source_data', model['config'], existing is not none) %}
    {% set first_rows = build_snapshot_table(strategy, sql) %}
    {% do check_time_data_types(first_rows) %}
    {% call statement('main') %}
      {{- carbon_snapshot_changes(relation, sql, strategy, first_rows) if existing else create_table_as(false, relation, first_rows) -}}
    {% endcall %}
  {% endcall %}
  {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{% macro carbon_snapshot_changes(relation, sql, strategy, first_rows) %}
  {% set names = config.get('snapshot_table_column_names') or get_snapshot_table_column_names() %}
  {% do adapter.assert_valid_snapshot_target_given_strategy(relation, names, strategy) %}
  {% set source = relation.of_query(sql) %}
  {% set change = adapter.schema_change(adapter.get_columns_in_relation(relation), adapter.get_columns_in_relation(source)) %}
  {% set changes = snapshot_staging_table(strategy, carbon_in_old_types(source, change).query, relation) %}
  {% set written = adapter.get_columns_in_relation(relation.of_query(first_rows)) | map(attribute='quoted') | list %}
  {% set merge = snapshot_merge_sql(relation, relation.of_query(changes), written) %}
  {{ return(carbon_atomically(carbon_add_columns(relation, change.added) + [merge])) }}
{% endmacro %}

{# The engine's names have no letter case. #}
{% macro carbon__snapshot_check_column_exists(column_name, existing_columns) %}
  {{ return(column_name | lower in existing_columns | map('lower') | list) }}
{% endmacro %}
