{% materialization table, adapter='carbon' %}
  {% set relation = this.incorporate(type='table') %}
  {% call carbon_build(relation) %}
    {% call statement('main') %}{{ get_create_table_as_sql(false, relation, sql) }}{% endcall %}
  {% endcall %}
  {{ return({'relations': [relation]}) }}
{% endmaterialization %}
