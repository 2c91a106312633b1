{% materialization view, adapter='carbon' %}
  {% set relation = this.incorporate(type='view') %}
  {% call carbon_build(relation) %}
    {% call statement('main') %}{{ get_create_view_as_sql(relation, sql) }}{% endcall %}
  {% endcall %}
  {{ return({'relations': [relation]}) }}
{% endmaterialization %}
