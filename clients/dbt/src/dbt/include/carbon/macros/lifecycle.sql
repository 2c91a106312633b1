{# What every materialization does round its own statement: `{% call carbon_build(relation) %}`. #}
{% macro carbon_build(relation) %}
  {% if config.get('sql_header') %}
    {% do exceptions.raise_compiler_error('Carbon keeps no state between statements, so it takes no sql_header') %}
  {% endif %}
  {{ run_hooks(pre_hooks, inside_transaction=false) }}
  {{ run_hooks(pre_hooks, inside_transaction=true) }}
  {{ adapter.in_place_of(load_cached_relation(relation), relation, caller) }}
  {% do apply_grants(relation, config.get('grants'), should_revoke=true) %}
  {% do persist_docs(relation, model) %}
  {{ run_hooks(post_hooks, inside_transaction=true) }}
  {{ run_hooks(post_hooks, inside_transaction=false) }}
{% endmacro %}

{# In place of dbt's, which sends a COMMIT. #}
{% macro run_hooks(hooks, inside_transaction=true) %}
  {% for hook in hooks if hook['transaction'] == inside_transaction %}
    {% set text = render(hook['sql']) | trim %}
    {% if text %}
      {% call statement() %}{{ text }}{% endcall %}
    {% endif %}
  {% endfor %}
{% endmacro %}
