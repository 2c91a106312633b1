default:
  target: dev
  outputs:
    dev:
      type: carbon
      schema: analytics
      threads: 4
      # Without these four, dbt signs in as the command line does.
      # url: http://127.0.0.1:8181
      # tenant: default
      # client_id: default.dbt
      # client_secret: "{{ env_var('DBT_ENV_SECRET_CARBON') }}"
