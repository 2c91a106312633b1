-- Whether the table gets the upkeep that loses no history without being asked. Tables from before do not.
ALTER TABLE tables ADD COLUMN default_upkeep BIGINT NOT NULL DEFAULT 0;
