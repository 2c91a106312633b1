"""Tables that the release 5a57911 damaged are mended on upgrade, with no step by hand."""

from harness.api import eventually, ok
from harness.repairs import assert_right_through_the_door, faults_in, is_right_in_pyiceberg
from upgrade.damage import CASES, FOLDER
from upgrade.recording import Opened, Recording


def test_damaged_tables_are_read_right_at_once_and_then_repaired_for_every_engine(tmp_path, keep):
    recording = Recording(FOLDER)
    acme = Opened(keep(recording.open_folder(tmp_path)), recording.keys)
    owner, tables = acme.owner, {f"s.{name}": case for name, case in CASES.items()}
    before = {name: owner.metadata(name)["current-snapshot-id"] for name in tables}
    lineage = owner.sql("SELECT id, _row_id, _last_updated_sequence_number FROM s.old_days ORDER BY id")
    for name, case in tables.items():
        assert_right_through_the_door(owner, name, case)
        assert is_right_in_pyiceberg(owner, name, case, "server"), name
        assert is_right_in_pyiceberg(owner, name, case) != case.misleads_pyiceberg, name
        assert case.fault in (faults_in(owner, name) or {None}), name

    acme.resume()
    eventually(lambda: acme.server.sql("SELECT * FROM unchecked_tables"), until=lambda left: not left)
    for name, case in tables.items():
        assert faults_in(owner, name) == set(), name
        assert is_right_in_pyiceberg(owner, name, case), name
        assert_right_through_the_door(owner, name, case)
        assert_right_through_the_door(owner, f"{name} AT (VERSION => {before[name]})", case)
    days = [task.file.partition[0] for task in owner.catalog().load_table("s.old_days").scan().plan_files()]
    assert sorted(days) == [-7154, -1, 19723]
    assert owner.sql("SELECT id, _row_id, _last_updated_sequence_number FROM s.old_days ORDER BY id") == lineage
    entries = ok(owner.api("GET", "/ledger", params={"limit": 1000}))["entries"]
    repairs = [entry for entry in entries if entry["principal"] == "carbon:maintenance"]
    assert len(repairs) == len(tables) - 1
    assert owner.metadata("s.sound")["current-snapshot-id"] == before["s.sound"]
