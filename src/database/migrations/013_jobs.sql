-- All background work. A row that has not ended is the only one for its kind and key.
CREATE TABLE jobs (
  tenant_id TEXT NOT NULL,
  id TEXT NOT NULL,
  kind TEXT NOT NULL,
  job_key TEXT NOT NULL,
  object_id TEXT NOT NULL, -- all zeros for the tenant
  state TEXT NOT NULL DEFAULT 'pending',
  requested_by TEXT,
  created_ms BIGINT NOT NULL,
  due_ms BIGINT, -- of a running job: when it is wanted again
  deadline_ms BIGINT, -- the latest that further requests can put it off to; null unless it has been asked for
  attempt TEXT, -- random for each time that it is taken
  lease_ms BIGINT, -- null unless it is running
  started_ms BIGINT,
  ended_ms BIGINT,
  failures BIGINT NOT NULL DEFAULT 0,
  error TEXT,
  input TEXT NOT NULL DEFAULT '{}', -- JSON object
  progress TEXT NOT NULL DEFAULT '{}', -- JSON object
  PRIMARY KEY (tenant_id, id)
);
CREATE UNIQUE INDEX jobs_unfinished ON jobs (tenant_id, kind, job_key) WHERE ended_ms IS NULL;
CREATE INDEX jobs_pending ON jobs (kind, tenant_id, due_ms, created_ms) WHERE state = 'pending';
CREATE INDEX jobs_running ON jobs (lease_ms) WHERE lease_ms IS NOT NULL;
CREATE INDEX jobs_by_object ON jobs (tenant_id, object_id, kind, created_ms, id);
CREATE INDEX jobs_by_time ON jobs (tenant_id, created_ms, id);

-- What the queues of earlier releases hold. Where a row has no id, it gets one that ends in a number.
INSERT INTO jobs (tenant_id, id, kind, job_key, object_id, state, requested_by, created_ms, due_ms, attempt, lease_ms,
    started_ms, ended_ms, error, progress)
  SELECT tenant_id, id, 'upkeep', table_id, table_id, state, requested_by, created_ms,
    CASE WHEN state = 'pending' THEN created_ms END, replica, CASE WHEN state = 'running' THEN alive_ms + 15000 END,
    started_ms, ended_ms, fault, '{"steps":' || steps || '}'
  FROM upkeep_runs;

INSERT INTO jobs (tenant_id, id, kind, job_key, object_id, created_ms, due_ms, deadline_ms, input)
  SELECT tenant_id, substr(tenant_id, 1, 24) || (10000000 + row_number() OVER ()), 'checks', table_id, table_id,
    coalesce(last_commit_ms, 0), CASE WHEN turn IS NULL THEN due_ms ELSE 0 END, marked_ms,
    '{"forced_seq":' || forced_seq || '}'
  FROM check_queue LEFT JOIN (SELECT tenant_id, id AS table_id, last_commit_ms FROM tables) t USING (tenant_id, table_id);

INSERT INTO jobs (tenant_id, id, kind, job_key, object_id, created_ms, due_ms, failures, error)
  SELECT tenant_id, substr(tenant_id, 1, 24) || (20000000 + row_number() OVER ()), 'webhook', name,
    '00000000000000000000000000000000', created_ms, due_ms, failures, fault
  FROM webhooks WHERE failures > 0 AND paused = 0;

-- Earlier releases left rows of the tenants that they removed.
INSERT INTO jobs (tenant_id, id, kind, job_key, object_id, created_ms, due_ms)
  SELECT tenant_id, id, 'removed-tenant', id, tenant_id, 0, 0
  FROM retired_ids WHERE tenant_id = '00000000000000000000000000000000';

-- On a shared database, the one built-in store that the catalog uses.
CREATE TABLE builtin_store (
  singleton BIGINT PRIMARY KEY, -- always 1
  id TEXT NOT NULL
);
INSERT INTO builtin_store SELECT 1, holder FROM leases WHERE name = 'built-in store';
