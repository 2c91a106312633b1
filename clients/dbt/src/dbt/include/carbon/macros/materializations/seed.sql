{% materialization seed, adapter='carbon' %}
  {% set relation = this.incorporate(type='table') %}
  {% set existing = load_cached_relation(this) %}
  {% if existing and not existing.is_table %}{% do exceptions.relation_wrong_type(existing, 'table') %}{% endif %}
  {% call carbon_build(relation) %}
    {% do store_result('main', response=adapter.load_seed(relation, model)) %}
    {# What `dbt seed --show` takes its sample from. #}
    {% do store_result('agate_table', response='OK', agate_table=run_query('select * from ' ~ relation ~ ' limit 1000')) %}
  {% endcall %}
  {{ return({'relations': [relation]}) }}
{% endmaterialization %}
