-- Sessions that have been ended, each for as long as one of its tokens could be alive.
CREATE TABLE revocations (
  tenant_id TEXT NOT NULL, -- always catalog::revocation_list
  session_id TEXT NOT NULL,
  caller_id TEXT NOT NULL,
  expires_ms BIGINT NOT NULL,
  PRIMARY KEY (tenant_id, session_id)
);

-- Sessions that have a refresh token.
CREATE TABLE logins (
  session_id TEXT NOT NULL PRIMARY KEY, -- a digest of the refresh token
  tenant_id TEXT NOT NULL,
  principal_id TEXT NOT NULL,
  generation BIGINT NOT NULL,
  token_seconds BIGINT NOT NULL,
  used_ms BIGINT NOT NULL -- to within a day
);
CREATE INDEX logins_by_principal ON logins (tenant_id, principal_id, used_ms);

-- The outside principals and groups that each tenant has deleted.
CREATE TABLE deleted_outside_names (
  name TEXT NOT NULL,
  tenant_id TEXT NOT NULL,
  PRIMARY KEY (name, tenant_id)
);
