-- Which columns were made from which. A column of an Iceberg table is its field id, and any other its name.
CREATE TABLE column_lineage (
  tenant_id TEXT NOT NULL,
  target TEXT NOT NULL, -- as in lineage
  target_column TEXT NOT NULL,
  source TEXT NOT NULL,
  source_column TEXT NOT NULL,
  known_by TEXT NOT NULL,
  is_copy BIGINT NOT NULL,
  run TEXT NOT NULL, -- the last that did so
  time_ms BIGINT NOT NULL,
  PRIMARY KEY (tenant_id, target, target_column, source, source_column, known_by)
);
CREATE INDEX column_lineage_downstream ON column_lineage (tenant_id, source, source_column);
CREATE INDEX column_lineage_outside ON column_lineage (time_ms) WHERE substr(target, 1, 1) = '[' OR substr(source, 1, 1) = '[';

-- Each tag, mask and filter that data has brought to a table. If it is no longer there, an access manager has taken it
-- off, and the same does not come again.
CREATE TABLE carried_protection (
  tenant_id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  what TEXT NOT NULL,
  PRIMARY KEY (tenant_id, table_id, what)
);

ALTER TABLE engine_operations ADD COLUMN derivations TEXT NOT NULL DEFAULT ''; -- a line of JSON for each
ALTER TABLE engine_loads ADD COLUMN restriction TEXT NOT NULL DEFAULT '';
ALTER TABLE demands ADD COLUMN mappings TEXT; -- while it is built: the metadata of its mapping tables, by id
