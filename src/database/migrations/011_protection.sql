-- The names that tables have left while policies fell on them, until another table takes the name.
CREATE TABLE former_names (
  tenant_id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  seq BIGINT NOT NULL, -- the tenant's revision when it left
  namespace TEXT NOT NULL, -- JSON array
  name TEXT NOT NULL,
  at_leaving TEXT, -- JSON object: its policies and tags then; null in the rows that this migration adds
  at_end TEXT, -- the same when it expired, once it has
  PRIMARY KEY (tenant_id, table_id, seq)
);
CREATE INDEX former_names_by_name ON former_names (tenant_id, name);
-- Of the tables that are in the trash, those that were the last to have their names.
INSERT INTO former_names (tenant_id, table_id, seq, namespace, name)
  SELECT tenant_id, id, 0, dropped_from, name FROM tables
  WHERE dropped_from IS NOT NULL AND kind = 'table' AND tenant_id || id NOT IN (
    SELECT tenant_id || earlier.id FROM tables earlier JOIN tables later USING (tenant_id, parent_id, name, kind)
    WHERE later.stage <> 'staged' AND later.id <> earlier.id
      AND (later.dropped_ms IS NULL OR later.dropped_ms > earlier.dropped_ms));

-- Of a connection: whether grants on the tenant reach it.
ALTER TABLE foreign_objects ADD COLUMN inherits_grants BIGINT NOT NULL DEFAULT 1;

-- Whether it came with locations that Carbon has not seen empty. The default is the safe one, for an older replica's rows.
ALTER TABLE tables ADD COLUMN registered BIGINT NOT NULL DEFAULT 1;
UPDATE tables SET registered = 0 WHERE NOT EXISTS (
  SELECT 1 FROM ledger WHERE ledger.tenant_id = tables.tenant_id AND ledger.object_id = 'ds_' || tables.id
    AND ledger.type IN ('table.registered', 'table.linked', 'table.bypassed'));

CREATE INDEX lineage_outside ON lineage (time_ms)
  WHERE is_latest = 1 AND (substr(target, 1, 1) = '[' OR substr(source, 1, 1) = '[');
