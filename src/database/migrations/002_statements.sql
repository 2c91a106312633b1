-- What each engine session is running. A row is there only while the statement may use the catalog.
CREATE TABLE engine_operations (
  tenant_id TEXT NOT NULL,
  session_id TEXT NOT NULL, -- a digest of the session's token
  operation_id TEXT NOT NULL,
  engine TEXT NOT NULL,
  claims TEXT NOT NULL, -- JSON object: who asked, as in a token
  PRIMARY KEY (tenant_id, session_id)
);

CREATE INDEX ledger_by_statement ON ledger (tenant_id, operation_id) WHERE channel = 'sql';

CREATE TABLE statements (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL, -- also its operation's
  owner_id TEXT NOT NULL,
  principal TEXT NOT NULL,
  acting_for TEXT,
  engine TEXT NOT NULL,
  namespace TEXT NOT NULL, -- JSON array
  format TEXT NOT NULL,
  replica TEXT NOT NULL,
  alive_ms BIGINT NOT NULL, -- when that replica last vouched for it
  state TEXT NOT NULL,
  created_ms BIGINT NOT NULL,
  started_ms BIGINT,
  ended_ms BIGINT,
  fault TEXT, -- JSON object
  commits TEXT NOT NULL, -- JSON array
  result_bytes BIGINT NOT NULL, -- in storage, and counted against the quota
  result_storage TEXT, -- with result_location, null unless it may have files
  result_location TEXT,
  result_expires_ms BIGINT, -- null once nothing is left to delete
  manifest TEXT, -- JSON object
  small_result BYTEA, -- the only chunk, if it is not in storage
  statement TEXT NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX statements_by_time ON statements (tenant_id, created_ms, id);
CREATE INDEX statements_by_owner ON statements (tenant_id, owner_id, created_ms, id);
CREATE INDEX statements_unfinished ON statements (tenant_id) WHERE ended_ms IS NULL;
CREATE INDEX statements_by_end ON statements (ended_ms) WHERE ended_ms IS NOT NULL;
CREATE INDEX statements_with_files ON statements (tenant_id, result_bytes) WHERE result_bytes > 0;
CREATE INDEX statements_by_expiry ON statements (result_expires_ms) WHERE result_expires_ms IS NOT NULL;
