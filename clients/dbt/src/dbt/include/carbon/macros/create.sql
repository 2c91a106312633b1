{# The statements that build a model. Each replaces in place, so the object keeps its id, grants and policies. #}

{% macro carbon_layout(more_properties={}) -%}
  {%- for key, clause in [('partition_by', 'partitioned by'), ('sort_by', 'sorted by')] if config.get(key) %}
  {{ clause }} ({{ config.get(key) if config.get(key) is string else config.get(key) | join(', ') }})
  {%- endfor %}
  {%- for key, value in (config.get('tblproperties') or {}).items() | list + more_properties.items() | list %}
  {{ 'tblproperties (' if loop.first }}{{ carbon_text(key) }} = {{ carbon_text(value | lower if value is boolean else value) }}{{ ')' if loop.last else ',' }}
  {%- endfor %}
{%- endmacro %}

{% macro carbon_atomically(statements) -%}
begin atomic
{% for each in statements %}{{ each.strip().rstrip(';') }}
;
{% endfor -%}
end
{%- endmacro %}

{% macro carbon_has_contract() %}
  {{ return(config.get('contract') and config.get('contract').enforced) }}
{% endmacro %}

{% macro carbon_required_columns() %}
  {# These warn of the constraints that Carbon lacks. #}
  {% do adapter.render_raw_columns_constraints(model['columns']) %}
  {% do adapter.render_raw_model_constraints(model['constraints']) %}
  {% set names = [] %}
  {% for owner in model['columns'].values() | list + [model] %}
    {% for constraint in owner['constraints'] %}
      {% if constraint['type'] == 'custom' %}
        {% do exceptions.raise_compiler_error('Carbon has no custom constraints') %}
      {% elif constraint['type'] == 'not_null' %}
        {% do names.extend(constraint.get('columns') or [owner['name']]) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {{ return(names) }}
{% endmacro %}

{% macro carbon__create_table_as(temporary, relation, sql) -%}
  {%- if temporary -%}
    {%- do exceptions.raise_compiler_error('Carbon has no temporary tables; relation.of_query(sql) can stand for one') -%}
  {%- endif -%}
  {%- set required = [] -%}
  {%- if carbon_has_contract() -%}
    {%- do get_assert_columns_equivalent(sql) -%}
    {%- set sql = get_select_subquery(sql) -%}
    {%- for name in carbon_required_columns() -%}
      {%- do required.append('alter table ' ~ relation ~ ' alter column ' ~ adapter.quote(name) ~ ' set not null') -%}
    {%- endfor -%}
  {%- endif -%}
  {#- Rows that cannot be computed again are not replaced by a run that did not know of them. -#}
  {%- set is_first = config.get('materialized') in ['incremental', 'snapshot'] and not load_cached_relation(relation) -%}
  {%- set create -%}
create {{ 'or replace ' if not is_first }}table {{ relation }}{{ carbon_layout() }} as (
{{ sql }}
)
  {%- endset -%}
  {{ carbon_atomically([create] + required) if required else create }}
{%- endmacro %}

{% macro carbon__create_view_as(relation, sql) -%}
  {%- if carbon_has_contract() %}{% do get_assert_columns_equivalent(sql) %}{% endif -%}
create or replace view {{ relation }}
  {#- A view's columns take their comments only here. -#}
  {%- if config.persist_column_docs() and model.columns -%}
    {%- set names = adapter.get_columns_in_relation(relation.of_query(sql)) | map(attribute='name') | list -%}
    {%- set comments = carbon_column_docs(relation, names) %} (
    {%- for name in names %}
  {{ adapter.quote(name) }}{{ ' comment ' ~ carbon_text(comments[name]) if name in comments }}{{ ',' if not loop.last }}
    {%- endfor %}
)
  {%- endif %} as (
{{ sql }}
)
{%- endmacro %}
