{# Lists, makes and drops the catalog's objects. #}

{% macro carbon_text(value) -%}
  '{{ value | string | replace("'", "''") }}'
{%- endmacro %}

{% macro carbon_is(relation) -%}
  table_schema = {{ carbon_text(relation.schema) }} and table_name = {{ carbon_text(relation.identifier) }}
{%- endmacro %}

{# In any letter case, as dbt's cache is. dbt then refuses a name that only nearly matches. #}
{% macro carbon__list_relations_without_caching(schema_relation) %}
  {% set sql %}
    select {{ carbon_text(schema_relation.database) }}, table_name, table_schema,
      case table_type when 'BASE TABLE' then 'table' else replace(lower(table_type), ' ', '_') end
    from information_schema.tables where lower(table_schema) = lower({{ carbon_text(schema_relation.schema) }})
  {% endset %}
  {{ return(run_query(sql)) }}
{% endmacro %}

{% macro carbon__check_schema_exists(information_schema, schema) %}
  {{ return(run_query('select count(*) from information_schema.schemata where schema_name = ' ~ carbon_text(schema))) }}
{% endmacro %}

{% macro carbon__information_schema_name(database) -%}
  information_schema
{%- endmacro %}

{% macro carbon__get_columns_in_relation(relation) %}
  {{ return(adapter.get_columns_in_relation(relation)) }}
{% endmacro %}

{% macro carbon__get_catalog(information_schema, schemas) %}
  {% set sql %}
    select {{ carbon_text(information_schema.database) }} as table_database, table_schema, table_name, table_type,
      t.comment as table_comment, null::varchar as table_owner,
      column_name, ordinal_position as column_index, data_type as column_type, c.comment as column_comment
    from information_schema.tables t join information_schema.columns c using (table_schema, table_name)
    where lower(table_schema) in ({% for each in schemas %}{{ carbon_text(each | lower) }}, {% endfor %}null)
    order by table_schema, table_name, column_index
  {% endset %}
  {{ return(run_query(sql)) }}
{% endmacro %}

{% macro carbon__drop_schema(relation) %}
  {% do run_query('drop schema if exists ' ~ relation.without_identifier()) %}
{% endmacro %}

{% macro carbon__get_drop_sql(relation) -%}
  drop {{ relation.type | replace('_', ' ') }} if exists {{ relation }}
{%- endmacro %}

{% macro carbon__rename_relation(from_relation, to_relation) %}
  {% do run_query('alter ' ~ ('view ' if from_relation.is_view else 'table ') ~ from_relation ~ ' rename to ' ~ to_relation) %}
{% endmacro %}
