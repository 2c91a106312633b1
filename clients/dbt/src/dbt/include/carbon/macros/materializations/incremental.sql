{# No staging table is made. It would be open to every reader of the schema, whatever the model's own policies, and once
   dropped it would lie in the trash. The query goes into the write, and the columns change in the same commit. #}
{% materialization incremental, adapter='carbon' %}
  {% set relation = this.incorporate(type='table') %}
  {% set existing = load_cached_relation(this) %}
  {% set strategy = adapter.get_incremental_strategy_macro(context, config.get('incremental_strategy') or 'default') %}
  {% call carbon_build(relation) %}
    {% call statement('main') %}
      {%- if existing and existing.is_table and not should_full_refresh() -%}
        {{ carbon_increment(relation, sql, strategy) }}
      {%- else -%}
        {{ get_create_table_as_sql(false, relation, sql) }}
      {%- endif -%}
    {% endcall %}
  {% endcall %}
  {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{% macro carbon_increment(relation, sql, strategy) %}
  {% if carbon_has_contract() %}{% do get_assert_columns_equivalent(sql) %}{% endif %}
  {% set on_change = incremental_validate_on_schema_change(config.get('on_schema_change'), default='ignore') %}
  {% set source = relation.of_query(sql) %}
  {% set table_columns = adapter.get_columns_in_relation(relation) %}
  {% set query_columns = adapter.get_columns_in_relation(source) %}
  {% set change = adapter.schema_change(table_columns, query_columns) %}
  {% if (on_change == 'fail' and change | string) or (on_change == 'ignore' and change.removed) %}
    {% do exceptions.raise_compiler_error('The query no longer fits ' ~ relation ~ ': ' ~ change ~
      '. Run with --full-refresh, or set on_schema_change to append_new_columns or sync_all_columns') %}
  {% endif %}

  {% set statements = [] if on_change == 'ignore' else carbon_add_columns(relation, change.added) %}
  {% if on_change == 'sync_all_columns' %}
    {% do statements.extend(carbon_drop_columns(relation, change.removed) + carbon_retype_columns(relation, change.retyped)) %}
  {% else %}
    {% set source = carbon_in_old_types(source, change) %}
  {% endif %}
  {% do statements.append(strategy({
    'target_relation': relation,
    'temp_relation': source,
    'unique_key': config.get('unique_key'),
    'dest_columns': table_columns if on_change == 'ignore' else query_columns,
    'incremental_predicates': config.get('predicates') or config.get('incremental_predicates'),
  })) %}
  {{ return(carbon_atomically(statements)) }}
{% endmacro %}
