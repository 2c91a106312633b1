{# Unlike dbt's, this replaces stored failures in place, so that they keep their policies and fill no trash. #}
{% materialization test, adapter='carbon' %}
  {% set failures = get_limit_subquery_sql(sql, config.get('limit')) %}
  {% set relations = [] %}
  {% if should_store_failures() %}
    {% set kind = config.get('store_failures_as') or 'table' %}
    {% if kind not in ['table', 'view'] %}
      {% do exceptions.raise_compiler_error(
        "'" ~ kind ~ "' is not a valid value for store_failures_as. Accepted values are: " ~ ['ephemeral', 'table', 'view']) %}
    {% endif %}
    {% set relation = api.Relation.create(database, schema, model['alias'], kind) %}
    {% call adapter.in_place_of(load_cached_relation(relation), relation) %}
      {% do run_query(get_create_sql(relation, failures)) %}
    {% endcall %}
    {% do relations.append(relation) %}
    {% set failures = 'select * from ' ~ relation %}
  {% endif %}
  {% call statement('main', fetch_result=true) %}
    {{ get_test_sql(failures, config.get('fail_calc'), config.get('warn_if'), config.get('error_if'), none) }}
  {% endcall %}
  {{ return({'relations': relations}) }}
{% endmaterialization %}
