{# A view whose definition is as dbt left it is only refreshed. The query is compared with the catalog's, and the clauses
   with a digest that the table keeps as a property. #}
{% materialization materialized_view, adapter='carbon' %}
  {% set relation = this.incorporate(type='materialized_view') %}
  {% set existing = load_cached_relation(this) %}
  {% set clauses -%}
    target_lag = {{ carbon_text(config.get('target_lag')) if config.get('target_lag') else 'none' }}
    refresh_mode = {{ config.get('refresh_mode') or 'auto' }}
    {{- ' run as ' ~ carbon_text(config.get('run_as')) if config.get('run_as') }}
  {%- endset %}
  {% set digest = local_md5(clauses ~ carbon_layout()) %}
  {% set query = '(\n' ~ sql | trim ~ '\n)' %}

  {% call carbon_build(relation) %}
    {% if carbon_has_contract() %}{% do get_assert_columns_equivalent(sql) %}{% endif %}
    {% set is_kept = existing and existing.is_materialized_view and not should_full_refresh() %}
    {% if is_kept and not carbon_is_defined_as(relation, query, digest) %}
      {% set on_change = config.get('on_configuration_change') %}
      {% set message = 'The definition of ' ~ relation ~ ' has changed, and on_configuration_change is ' ~ on_change %}
      {% if on_change == 'fail' %}{% do exceptions.raise_compiler_error(message) %}{% endif %}
      {% if on_change == 'continue' %}{% do exceptions.warn(message) %}{% else %}{% set is_kept = false %}{% endif %}
    {% endif %}
    {% call statement('main') %}
      {%- if is_kept -%}
        refresh materialized view {{ relation }}
      {%- else -%}
        create or replace materialized view {{ relation }} {{ clauses }}{{ carbon_layout({'dbt.clauses': digest}) }} as {{ query }}
      {%- endif -%}
    {% endcall %}
  {% endcall %}
  {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{% macro carbon_is_defined_as(relation, query, digest) %}
  {% set defined = run_query('select view_definition from information_schema.materialized_views where ' ~ carbon_is(relation)) %}
  {{ return(defined[0][0].startswith(query) and digest in run_query('show tblproperties ' ~ relation).columns[1].values()) }}
{% endmacro %}
