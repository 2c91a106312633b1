{# dbt's macros for all databases, where DuckDB differs from their defaults. #}

{% macro carbon__current_timestamp() -%}
  now()
{%- endmacro %}

{% macro carbon__snapshot_get_time() -%}
  now()::timestamp
{%- endmacro %}

{% macro carbon__snapshot_string_as_time(timestamp) -%}
  {{ carbon_text(timestamp) }}::timestamp
{%- endmacro %}

{% macro carbon__date(year, month, day) -%}
  make_date({{ year }}, {{ month }}, {{ day }})
{%- endmacro %}

{% macro carbon__dateadd(datepart, interval, from_date_or_timestamp) -%}
  {%- set is_text = modules.re.fullmatch("'[^']*'", from_date_or_timestamp | trim) -%}
  ({{ 'timestamp ' if is_text }}{{ from_date_or_timestamp }} + ({{ interval }}) * interval '1 {{ datepart }}')
{%- endmacro %}

{# dbt counts the boundaries between the two, and its weeks start on Sunday. #}
{% macro carbon__datediff(first_date, second_date, datepart) -%}
  {%- if datepart | lower == 'week' -%}
    date_diff('week', date_trunc('week', ({{ first_date }})::date + 1), date_trunc('week', ({{ second_date }})::date + 1))
  {%- else -%}
    date_diff('{{ datepart }}', ({{ first_date }})::timestamp, ({{ second_date }})::timestamp)
  {%- endif -%}
{%- endmacro %}

{% macro carbon__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
  {%- if limit_num -%}
    array_to_string(
      list_filter(list({{ measure }} {{ order_by_clause or '' }}), lambda v: v is not null)[1:{{ limit_num }}],
      {{ delimiter_text }})
  {%- else -%}
    string_agg({{ measure }}, {{ delimiter_text }} {{ order_by_clause or '' }})
  {%- endif -%}
{%- endmacro %}

{% macro carbon__safe_cast(field, type) -%}
  try_cast({{ field }} as {{ type }})
{%- endmacro %}
