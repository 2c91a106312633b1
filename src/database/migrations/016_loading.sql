-- Files that wait in a tenant's storage to be loaded. Each is a folder of numbered parts.
CREATE TABLE uploads (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  owner_id TEXT NOT NULL,
  name TEXT NOT NULL,
  storage TEXT NOT NULL,
  location TEXT NOT NULL,
  bytes BIGINT NOT NULL, -- until it is whole, the room that it has claimed
  is_whole BIGINT NOT NULL,
  expires_ms BIGINT NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX uploads_by_expiry ON uploads (expires_ms);

-- Prefixes from which an operator has allowed a tenant to copy.
CREATE TABLE sources (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  parent_id TEXT NOT NULL, -- always zeros
  name TEXT NOT NULL,
  storage TEXT NOT NULL,
  location TEXT NOT NULL,
  PRIMARY KEY (tenant_id, id)
);

CREATE TABLE loaded_files (
  tenant_id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  file TEXT NOT NULL, -- its path in hex, which every collation orders as a listing does
  etag TEXT NOT NULL,
  PRIMARY KEY (tenant_id, table_id, file)
);

CREATE TABLE syncs (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  definition TEXT NOT NULL, -- JSON
  connection_id TEXT NOT NULL, -- all zeros for one of files
  owner_id TEXT NOT NULL,
  owner TEXT NOT NULL,
  claims TEXT NOT NULL,
  created_ms BIGINT NOT NULL,
  state TEXT NOT NULL,
  wants_copy BIGINT NOT NULL,
  position TEXT NOT NULL, -- JSON
  version TEXT NOT NULL, -- random for each change of the three above
  current_ms BIGINT, -- its tables show the origin as it was then, or later
  slot_bytes BIGINT,
  error TEXT,
  note TEXT,
  PRIMARY KEY (tenant_id, id)
);
CREATE UNIQUE INDEX syncs_by_name ON syncs (tenant_id, name);

ALTER TABLE engine_operations ADD COLUMN loading TEXT; -- JSON: what a COPY INTO's commit is to record
ALTER TABLE statements ADD COLUMN progress TEXT; -- JSON
