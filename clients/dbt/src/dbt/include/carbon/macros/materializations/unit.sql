{# dbt's own makes a temporary table to learn the query's types. #}
{% materialization unit, adapter='carbon' %}
  {% set types, quoted, compared = {}, {}, [] %}
  {% for column in adapter.get_columns_in_relation(this.of_query(sql)) %}
    {% do types.update({column.name | lower: column.stored_type}) %}
    {% do quoted.update({column.name | lower: column.quoted}) %}
  {% endfor %}
  {% set rows = config.get('expected_rows') %}
  {% set expected = config.get('expected_sql') or get_expected_sql(rows, types, quoted) %}
  {% for name in (rows[0] if rows else quoted) %}{% do compared.append(quoted[name | lower]) %}{% endfor %}
  {% call statement('main', fetch_result=true) %}{{ get_unit_test_sql(sql, expected, compared) }}{% endcall %}
  {{ return({'relations': []}) }}
{% endmaterialization %}
