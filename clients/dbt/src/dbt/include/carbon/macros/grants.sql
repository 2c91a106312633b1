{% macro carbon__apply_grants(relation, grant_config, should_revoke) %}
  {% if grant_config %}
    {% set extra, missing = adapter.grant_changes(run_query(get_show_grant_sql(relation)), grant_config) %}
    {% for verb, preposition, changes in [('revoke', 'from', extra), ('grant', 'to', missing)] %}
      {% for each in changes %}
        {% call statement('grants') -%}
          {{ verb }} {{ each.privilege }} on {{ relation }} {{ preposition }} {{ each.kind }} {{ adapter.quote(each.name) }}
        {%- endcall %}
      {% endfor %}
    {% endfor %}
  {% endif %}
{% endmacro %}
