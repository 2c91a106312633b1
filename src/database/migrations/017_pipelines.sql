ALTER TABLE tables ADD COLUMN materialized BIGINT NOT NULL DEFAULT 0;
ALTER TABLE checks ADD COLUMN on_failure TEXT NOT NULL DEFAULT 'warn';
ALTER TABLE engine_operations ADD COLUMN refreshing TEXT; -- JSON: what a refresh's commit is to record

CREATE TABLE materialized_views (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  name TEXT NOT NULL, -- always empty: the table has it
  definition TEXT NOT NULL, -- JSON
  settings TEXT NOT NULL, -- JSON
  position TEXT NOT NULL, -- JSON
  version TEXT NOT NULL, -- random for each refresh, and each change of its principal
  status TEXT NOT NULL, -- JSON
  due_ms BIGINT,
  late_ms BIGINT, -- when it will have missed its target lag
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX materialized_views_by_due ON materialized_views (due_ms) WHERE due_ms IS NOT NULL;
CREATE INDEX materialized_views_by_late ON materialized_views (late_ms) WHERE late_ms IS NOT NULL;

CREATE TABLE view_sources (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  source_key TEXT NOT NULL, -- a digest of the source's name
  reader TEXT NOT NULL, -- the id of the view's table
  PRIMARY KEY (tenant_id, id)
);

-- Who last defined a plain view, and who last gave a table or a view its name.
CREATE TABLE name_authors (
  tenant_id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  deed TEXT NOT NULL,
  seq BIGINT NOT NULL, -- of the ledger
  author TEXT NOT NULL,
  claims TEXT NOT NULL,
  PRIMARY KEY (tenant_id, table_id, deed)
);

-- A claim counts until its statement has ended.
CREATE TABLE refresh_claims (
  tenant_id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  statement_id TEXT NOT NULL,
  PRIMARY KEY (tenant_id, table_id)
);

CREATE TABLE refresh_runs (
  tenant_id TEXT NOT NULL,
  table_id TEXT NOT NULL,
  seq BIGINT NOT NULL, -- of its entry in the ledger
  statement_id TEXT NOT NULL,
  principal_id TEXT NOT NULL,
  requested_by TEXT, -- null if its target lag called for it
  started_ms BIGINT NOT NULL,
  ended_ms BIGINT NOT NULL,
  outcome TEXT NOT NULL,
  method TEXT,
  reason TEXT NOT NULL,
  error TEXT,
  rows_added BIGINT,
  rows_removed BIGINT,
  snapshot_id BIGINT,
  PRIMARY KEY (tenant_id, table_id, seq)
);

CREATE TABLE schedules (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  definition TEXT NOT NULL, -- JSON
  principal TEXT NOT NULL, -- JSON
  owner_id TEXT NOT NULL,
  is_paused BIGINT NOT NULL,
  next_ms BIGINT, -- the next time of its cron; null while it is paused
  attempt TEXT, -- JSON: the try that is under way, or waited for
  due_ms BIGINT,
  PRIMARY KEY (tenant_id, id)
);
CREATE UNIQUE INDEX schedules_by_name ON schedules (tenant_id, name);
CREATE INDEX schedules_by_due ON schedules (due_ms) WHERE due_ms IS NOT NULL;

CREATE TABLE schedule_runs (
  tenant_id TEXT NOT NULL,
  schedule_id TEXT NOT NULL,
  seq BIGINT NOT NULL, -- of its entry in the ledger
  statement_id TEXT NOT NULL,
  principal_id TEXT NOT NULL,
  scheduled_ms BIGINT NOT NULL,
  attempt BIGINT NOT NULL,
  started_ms BIGINT NOT NULL,
  ended_ms BIGINT NOT NULL,
  succeeded BIGINT NOT NULL,
  error TEXT,
  PRIMARY KEY (tenant_id, schedule_id, seq)
);
