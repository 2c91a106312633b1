-- Notebooks and dashboards.
CREATE TABLE user_documents (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  latest BIGINT NOT NULL,
  published BIGINT,
  reads TEXT NOT NULL, -- JSON: the names of its tables
  creator_id TEXT NOT NULL,
  updated_by TEXT NOT NULL,
  updated_ms BIGINT NOT NULL,
  expires_ms BIGINT, -- while it is in the trash
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX user_documents_by_expiry ON user_documents (expires_ms) WHERE expires_ms IS NOT NULL;

CREATE TABLE document_versions (
  tenant_id TEXT NOT NULL,
  document_id TEXT NOT NULL,
  number BIGINT NOT NULL,
  author TEXT NOT NULL,
  time_ms BIGINT NOT NULL,
  content TEXT NOT NULL, -- JSON
  PRIMARY KEY (tenant_id, document_id, number)
);

CREATE TABLE alerts (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  rule TEXT NOT NULL, -- JSON
  principal TEXT NOT NULL, -- JSON
  owner_id TEXT NOT NULL,
  is_holding BIGINT NOT NULL,
  since_ms BIGINT,
  checked_ms BIGINT,
  error TEXT,
  due_ms BIGINT NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX alerts_by_due ON alerts (due_ms);

ALTER TABLE statements ADD COLUMN is_generated BIGINT NOT NULL DEFAULT 0;
ALTER TABLE saved_queries ADD COLUMN version BIGINT NOT NULL DEFAULT 1;

-- For finding what has had a name. Nearly all entries are commits.
CREATE INDEX ledger_but_commits ON ledger (tenant_id, type) WHERE type <> 'table.committed';
