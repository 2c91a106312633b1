-- The names that tables have left while policies fell on them, until another table takes the name.
CREATE TABLE former_names (
  tenant_id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  seq BIGINT NOT NULL, -- the tenant's revision when it left
  namespace TEXT NOT NULL, -- JSON array
  name TEXT NOT NULL,
  protection TEXT, -- JSON object: its policies and tags, once the table itself is gone
  PRIMARY KEY (tenant_id, table_id, seq)
);
CREATE INDEX former_names_by_name ON former_names (tenant_id, name);
INSERT INTO former_names (tenant_id, table_id, seq, namespace, name)
  SELECT tenant_id, id, 0, dropped_from, name FROM tables WHERE dropped_from IS NOT NULL AND kind = 'table';

-- Of a connection: whether grants on the tenant reach it.
ALTER TABLE foreign_objects ADD COLUMN inherits_grants BIGINT NOT NULL DEFAULT 1;

-- Whether it came with locations that Carbon has not seen empty. The default is the safe one, for an older replica's rows.
ALTER TABLE tables ADD COLUMN registered BIGINT NOT NULL DEFAULT 1;
UPDATE tables SET registered = 0 WHERE NOT EXISTS (
  SELECT 1 FROM ledger WHERE ledger.tenant_id = tables.tenant_id AND ledger.object_id = 'ds_' || tables.id
    AND ledger.type IN ('table.registered', 'table.linked', 'table.bypassed'));

CREATE INDEX lineage_outside ON lineage (time_ms)
  WHERE is_latest = 1 AND (substr(target, 1, 1) = '[' OR substr(source, 1, 1) = '[');
