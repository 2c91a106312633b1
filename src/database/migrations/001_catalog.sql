-- Ids are 32 hex digits, times are milliseconds since 1970, and booleans are 0 or 1.
-- The tenant whose id is all zeros is the platform: its principals are the operators.

-- The platform's settings, keyring, role template, storage profiles and issuers.
CREATE TABLE documents (
  kind TEXT NOT NULL,
  name TEXT NOT NULL, -- empty for a kind of which there is only one
  json TEXT NOT NULL,
  PRIMARY KEY (kind, name)
);

CREATE TABLE leases (
  name TEXT PRIMARY KEY,
  holder TEXT NOT NULL,
  expires_ms BIGINT NOT NULL
);

CREATE TABLE tenants (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  env TEXT NOT NULL,
  storage TEXT NOT NULL,
  engine TEXT NOT NULL,
  authorized_paths TEXT NOT NULL, -- JSON array
  created_ms BIGINT NOT NULL
);

CREATE TABLE tenant_settings (
  tenant_id TEXT PRIMARY KEY,
  trash_seconds BIGINT NOT NULL,
  replace_locations BIGINT NOT NULL
);

CREATE TABLE revisions (
  tenant_id TEXT PRIMARY KEY,
  seq BIGINT NOT NULL,
  token TEXT NOT NULL
);

CREATE TABLE ledger (
  tenant_id TEXT NOT NULL,
  seq BIGINT NOT NULL,
  time_ms BIGINT NOT NULL,
  type TEXT NOT NULL,
  principal TEXT NOT NULL,
  acting_for TEXT,
  channel TEXT NOT NULL,
  operation_id TEXT NOT NULL,
  object_id TEXT, -- as the API shows it
  snapshot_id BIGINT,
  detail TEXT NOT NULL, -- JSON object
  fingerprint TEXT, -- of a commit, to recognise it if it is sent again
  token TEXT NOT NULL, -- of the revision that the entry made
  touched TEXT NOT NULL, -- the rows that changed with it, one on each line, for other replicas to read again
  PRIMARY KEY (tenant_id, seq)
);
CREATE INDEX ledger_by_object ON ledger (tenant_id, object_id, seq);
CREATE INDEX ledger_by_fingerprint ON ledger (tenant_id, fingerprint) WHERE fingerprint IS NOT NULL;

CREATE TABLE access_counters (
  tenant_id TEXT PRIMARY KEY,
  last_seq BIGINT NOT NULL
);

CREATE TABLE access_batches (
  tenant_id TEXT NOT NULL,
  last_seq BIGINT NOT NULL, -- of the last event in the batch
  time_ms BIGINT NOT NULL,
  events BYTEA NOT NULL, -- a JSON array, compressed with zstd
  PRIMARY KEY (tenant_id, last_seq)
);
CREATE INDEX access_batches_by_time ON access_batches (time_ms);

CREATE TABLE subjects (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  type TEXT NOT NULL, -- principal, group or role
  name TEXT NOT NULL,
  built_in BIGINT NOT NULL,
  created_ms BIGINT NOT NULL,
  kind TEXT NOT NULL,
  attributes TEXT NOT NULL, -- JSON object
  secret_hash TEXT NOT NULL,
  generation BIGINT NOT NULL,
  disabled BIGINT NOT NULL,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, type, name)
);
CREATE INDEX subjects_by_name ON subjects (name, type);

CREATE TABLE memberships (
  tenant_id TEXT NOT NULL,
  member_id TEXT NOT NULL,
  container_id TEXT NOT NULL,
  PRIMARY KEY (tenant_id, member_id, container_id)
);

CREATE TABLE grants (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  subject_id TEXT NOT NULL,
  privilege TEXT NOT NULL,
  object_id TEXT NOT NULL,
  PRIMARY KEY (tenant_id, id)
);

CREATE TABLE namespaces (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  parent_id TEXT NOT NULL,
  name TEXT NOT NULL,
  properties TEXT NOT NULL, -- JSON object
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, parent_id, name)
);

CREATE TABLE tables (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  kind TEXT NOT NULL, -- table or view
  stage TEXT NOT NULL, -- staged, live, trashed, purging or released
  parent_id TEXT NOT NULL,
  name TEXT NOT NULL,
  uuid TEXT NOT NULL,
  location TEXT NOT NULL,
  locations TEXT NOT NULL, -- JSON array
  metadata_file TEXT NOT NULL,
  version TEXT NOT NULL,
  protected BIGINT NOT NULL,
  created_by TEXT NOT NULL,
  created_ms BIGINT NOT NULL,
  expires_ms BIGINT,
  dropped_ms BIGINT,
  dropped_from TEXT, -- JSON array
  purge BIGINT NOT NULL,
  total_rows BIGINT,
  total_files BIGINT,
  total_bytes BIGINT,
  snapshot_id BIGINT,
  last_commit_ms BIGINT NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
CREATE UNIQUE INDEX tables_by_name ON tables (tenant_id, parent_id, name) WHERE stage = 'live';
CREATE INDEX tables_by_expiry ON tables (expires_ms) WHERE expires_ms IS NOT NULL;

CREATE TABLE table_metadata (
  tenant_id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  version TEXT NOT NULL,
  file TEXT NOT NULL,
  json BYTEA NOT NULL, -- compressed with zstd
  PRIMARY KEY (tenant_id, table_id)
);

CREATE TABLE table_usage (
  tenant_id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  report TEXT NOT NULL, -- scan or commit
  total BIGINT NOT NULL,
  last_ms BIGINT NOT NULL,
  PRIMARY KEY (tenant_id, table_id, report)
);

-- Ids of tables and tenants that are gone, which are never given out again; and the UUIDs of expired staged creates.
CREATE TABLE retired_ids (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  PRIMARY KEY (tenant_id, id)
);

CREATE TABLE idempotency_keys (
  tenant_id TEXT NOT NULL,
  principal_id TEXT NOT NULL,
  name TEXT NOT NULL,
  request_digest TEXT NOT NULL,
  outcome TEXT NOT NULL, -- JSON object
  expires_ms BIGINT NOT NULL,
  PRIMARY KEY (tenant_id, principal_id, name)
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_ms);
