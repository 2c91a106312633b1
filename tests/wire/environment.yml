# PostgreSQL's driver for ODBC.
name: carbon-odbc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - psqlodbc=17_00_0002
  - unixodbc=2.3.14
