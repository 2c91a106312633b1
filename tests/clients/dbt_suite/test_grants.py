from dbt.tests.adapter.grants import (
    test_incremental_grants,
    test_invalid_grants,
    test_model_grants,
    test_seed_grants,
    test_snapshot_grants,
)


class TestIncrementalGrants(test_incremental_grants.BaseIncrementalGrants):
    pass


class TestInvalidGrants(test_invalid_grants.BaseInvalidGrants):
    def grantee_does_not_exist_error(self):
        return "There is no principal, group or role invalid_user"

    def privilege_does_not_exist_error(self):
        return "Expected a privilege"


class TestModelGrants(test_model_grants.BaseModelGrants):
    def privilege_grantee_name_overrides(self):
        """INSERT comes only with UPDATE and DELETE."""
        return super().privilege_grantee_name_overrides() | {"insert": "modify"}


class TestSeedGrants(test_seed_grants.BaseSeedGrants):
    pass


class TestSnapshotGrants(test_snapshot_grants.BaseSnapshotGrants):
    pass
