import shutil
from pathlib import Path

import pytest
from dbt.tests.adapter.simple_seed import fixtures, seeds, test_seed, test_seed_type_override
from dbt.tests.util import run_dbt


class KeepsViews:
    """The suite expects a full refresh to drop the views on a seed. Here it is replaced in place, so they stay."""

    def _check_relation_end_state(self, run_result, project, exists):
        super()._check_relation_end_state(run_result, project, exists=True)


class TestBasicSeedTests(KeepsViews, test_seed.BaseBasicSeedTests):
    pass


class TestSeedConfigFullRefreshOn(KeepsViews, test_seed.BaseSeedConfigFullRefreshOn):
    pass


class TestSeedConfigFullRefreshOff(test_seed.BaseSeedConfigFullRefreshOff):
    pass


class TestSeedCustomSchema(test_seed.BaseSeedCustomSchema):
    pass


class TestSeedWithUniqueDelimiter(test_seed.BaseSeedWithUniqueDelimiter):
    pass


class TestSeedWithWrongDelimiter(test_seed.BaseSeedWithWrongDelimiter):
    def test_seed_with_wrong_delimiter(self, project):
        """The suite expects PostgreSQL's syntax error."""
        [result] = run_dbt(["seed"], expect_pass=False)
        assert 'The delimiter of seed_pipe_separated.csv is not ";"' in result.message


class TestSeedWithEmptyDelimiter(test_seed.BaseSeedWithEmptyDelimiter):
    pass


class TestSimpleSeedEnabledViaConfig(test_seed.BaseSimpleSeedEnabledViaConfig):
    @pytest.fixture
    def clear_test_schema(self, project):
        """Without CASCADE."""
        yield
        project.drop_test_schema()
        project.create_test_schema()


class TestSeedParsing(test_seed.BaseSeedParsing):
    pass


class TestSimpleSeedWithBOM(test_seed.BaseSimpleSeedWithBOM):
    @pytest.fixture(scope="class", autouse=True)
    def setUp(self, project):
        """The suite looks for its file beside this one."""
        project.run_sql(seeds.seeds__expected_sql)
        shutil.copy(Path(seeds.__file__).with_name("seed_bom.csv"), project.project_root / "seeds")


class TestSeedSpecificFormats(test_seed.BaseSeedSpecificFormats):
    pass


class TestEmptySeed(test_seed.BaseTestEmptySeed):
    pass


class TestSimpleSeedColumnOverride(test_seed_type_override.BaseSimpleSeedColumnOverride):
    """With DuckDB's names of types. The suite also loads times as dates, which Carbon refuses as a loss."""

    @pytest.fixture(scope="class")
    def models(self):
        names = {"text": "VARCHAR", "date": "VARCHAR", "integer": "BIGINT", "boolean": "BOOLEAN"}
        tests = fixtures.properties__schema_yml.replace("timestamp without time zone", "TIMESTAMP")
        for theirs, ours in names.items():
            tests = tests.replace(f"type: {theirs}", f"type: {ours}")
        return {"schema.yml": tests}

    @staticmethod
    def seed_enabled_types():
        return {"seed_id": "text", "birthday": "text"}
