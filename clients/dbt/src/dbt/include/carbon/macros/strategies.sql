{# Incremental strategies. `temp_relation` is the model's query itself, so each must read it once, before it writes.
   dbt's own append and merge do. #}

{% macro carbon__get_incremental_default_sql(arg_dict) %}
  {{ return((get_incremental_merge_sql if arg_dict['unique_key'] else get_incremental_append_sql)(arg_dict)) }}
{% endmacro %}

{# One MERGE, since after a DELETE a query that reads its own table would give other rows. Its source has each row, to
   insert, and once more a row of each key, to delete. Its columns are numbered, so a bare name is the table's.
   Both kinds of row have all columns, since otherwise a source's row filter could not follow, and would shut the table. #}
{% macro carbon__get_delete_insert_merge_sql(target, source, unique_key, dest_columns, incremental_predicates) %}
  {% if not unique_key %}{{ return(get_insert_into_sql(target, source, dest_columns)) }}{% endif %}
  {% set keys = [unique_key] if unique_key is string else unique_key %}
merge into {{ target }} as DBT_INTERNAL_DEST
using (
  with dbt_batch as materialized {{ source }}
  select dbt_inserts
    {%- for key in keys %}, case when not dbt_inserts then {{ key }} end as dbt_key_{{ loop.index }}{% endfor %}
    {%- for column in dest_columns %}, {{ column.quoted }} as dbt_value_{{ loop.index }}{% endfor %}
  from (
    select true as dbt_inserts, * from dbt_batch
    union all
    select distinct on ({{ keys | join(', ') }}) false, * from dbt_batch
  )
) as DBT_INTERNAL_SOURCE
on {% for key in keys %}{{ 'and ' if not loop.first }}({{ key }}) = dbt_key_{{ loop.index }} {% endfor %}
  {%- for predicate in incremental_predicates or [] %} and ({{ predicate }}){% endfor %}
when matched then delete
when not matched and dbt_inserts then insert ({{ dest_columns | map(attribute='quoted') | join(', ') }})
  values ({% for column in dest_columns %}dbt_value_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %})
{% endmacro %}

{% macro carbon__get_incremental_microbatch_sql(arg_dict) %}
  {% set time = config.get('event_time') %}
delete from {{ arg_dict['target_relation'] }} as DBT_INTERNAL_DEST
where {{ time }} >= timestamptz '{{ model.batch.event_time_start }}' and {{ time }} < timestamptz '{{ model.batch.event_time_end }}'
  {%- for predicate in arg_dict['incremental_predicates'] or [] %} and ({{ predicate }}){% endfor %};
{{ get_incremental_append_sql(arg_dict) }}
{% endmacro %}
