-- The tables that DuckDB's Iceberg extension may have damaged, until each has been looked at.
CREATE TABLE unchecked_tables (
  tenant_id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  due_ms BIGINT NOT NULL,
  PRIMARY KEY (tenant_id, table_id)
);
INSERT INTO unchecked_tables SELECT tenant_id, id, 0 FROM tables WHERE kind = 'table';

-- It has read and written the projections too. One whose basis is not its table is built again when it is next read.
UPDATE projections SET json = replace(json, '"uuid":"', '"uuid":"outdated ');
