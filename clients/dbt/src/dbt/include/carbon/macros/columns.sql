{# Fits a query's rows and an existing table's columns to each other. #}

{# The rows of `source`, with an error in place of any that a cast would change: a write would round it in silence.
   `casts` has pairs of a column and a type. It is a filter, so that lineage still sees each column as a copy. #}
{% macro carbon_exactly(source, casts) -%}
select * from {{ source }}
  {%- for column, type in casts if type != 'VARCHAR' %}
    {%- set message = 'A value of ' ~ column.name ~ ' (' ~ column.dtype ~ ') would change as ' ~ type ~
      '. Cast it in the query, or change the type of the column' %}
{{ 'where' if loop.first else 'and' }} case
  when cast_to_type(cast({{ column.quoted }} as {{ type }}), {{ column.quoted }}) is not distinct from {{ column.quoted }} then true
  else error({{ carbon_text(message) }}) end
  {%- endfor %}
{%- endmacro %}

{# `source`, to be written into the types that its table has now. #}
{% macro carbon_in_old_types(source, change) %}
  {% set casts = [] %}
  {% for was, now in change.retyped %}{% do casts.append((now, was.dtype)) %}{% endfor %}
  {{ return(source.of_query(carbon_exactly(source, casts)) if casts else source) }}
{% endmacro %}

{% macro carbon_add_columns(relation, columns) %}
  {% set sql -%}
    alter table {{ relation }} add columns (
      {%- for column in columns %}{{ column.quoted }} {{ column.stored_type }}{{ ', ' if not loop.last }}{% endfor -%}
    )
  {%- endset %}
  {{ return([sql] if columns else []) }}
{% endmacro %}

{% macro carbon_drop_columns(relation, columns) %}
  {% set sql = 'alter table ' ~ relation ~ ' drop columns (' ~ columns | map(attribute='quoted') | join(', ') ~ ')' %}
  {{ return([sql] if columns else []) }}
{% endmacro %}

{# What Iceberg cannot widen in place takes one rewrite of the table. #}
{% macro carbon_retype_columns(relation, retyped) %}
  {% set statements, casts, items = [], [], [] %}
  {% for was, now in retyped %}
    {% if was.widens_to(now.stored_type) %}
      {% do statements.append('alter table ' ~ relation ~ ' alter column ' ~ was.quoted ~ ' type ' ~ now.stored_type) %}
    {% else %}
      {% do casts.append((was, now.stored_type)) %}
      {% do items.append('cast(' ~ was.quoted ~ ' as ' ~ now.stored_type ~ ') as ' ~ was.quoted) %}
    {% endif %}
  {% endfor %}
  {% if casts %}
    {% do statements.append('create or replace table ' ~ relation ~ carbon_layout() ~
      ' as select * replace (' ~ items | join(', ') ~ ') from (' ~ carbon_exactly(relation, casts) ~ ')') %}
  {% endif %}
  {{ return(statements) }}
{% endmacro %}
