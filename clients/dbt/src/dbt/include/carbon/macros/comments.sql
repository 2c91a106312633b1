{# persist_docs. Each comment is a commit, so only those that differ are sent. #}

{% macro carbon_column_docs(relation, names) %}
  {% set comments = {} %}
  {% for documented, column in validate_doc_columns(relation, model.columns, names).items() if column['description'] %}
    {% for name in names if name | lower == documented | lower %}
      {% do comments.update({name: column['description']}) %}
    {% endfor %}
  {% endfor %}
  {{ return(comments) }}
{% endmacro %}

{% macro carbon__persist_docs(relation, model, for_relation, for_columns) %}
  {% if for_relation and config.persist_relation_docs() and model.description %}
    {% if run_query('select comment from information_schema.tables where ' ~ carbon_is(relation))[0][0] != model.description %}
      {% do run_query('comment on ' ~ ('view ' if relation.is_view else 'table ') ~ relation ~ ' is ' ~ carbon_text(model.description)) %}
    {% endif %}
  {% endif %}
  {% if for_columns and config.persist_column_docs() and model.columns and not relation.is_view %}
    {% set columns = run_query('select column_name, comment from information_schema.columns where ' ~ carbon_is(relation)) %}
    {% set comments = carbon_column_docs(relation, columns.columns[0].values() | list) %}
    {% for name, comment in columns if name in comments and comments[name] != comment %}
      {% do run_query('comment on column ' ~ relation ~ '.' ~ adapter.quote(name) ~ ' is ' ~ carbon_text(comments[name])) %}
    {% endfor %}
  {% endif %}
{% endmacro %}
