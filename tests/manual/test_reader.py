"""What keeps the manual's test honest: nothing on a page is passed over, and nothing calls a stranger."""

import pytest
from harness.receiver import Receiver
from manual.addresses import foreign_addresses
from manual.reader import Reader


@pytest.fixture
def reader_of(tmp_path, keep):
    def of(text):
        (page := tmp_path / "page.md").write_text(text)
        return keep(Reader(page, tmp_path))

    return of


def failure_of(action, *arguments, **options):
    with pytest.raises(pytest.fail.Exception) as failure:
        action(*arguments, **options)
    return str(failure.value)


def test_blocks_run_in_order_in_one_shell(reader_of):
    reader = reader_of(
        "```sh\n# a comment\nA='one\ntwo'\n```\n\n"
        "- ```bash\n  cat >file \\\n    <<END\n  $A\n  END\n  ```\n\n"
        "```python\nopen('file', 'a').write('three')\n```\n"
    )
    reader.finish()
    assert (reader.folder / "file").read_text() == "one\ntwo\nthree"


@pytest.mark.parametrize("command", ["ls missing", "ls missing | cat", "ls missing; true", "echo $missing"])
def test_a_failure_names_the_page_the_line_and_the_command_and_shows_the_output(reader_of, command):
    place, outcome, output = failure_of(reader_of(f"# A\n\n```sh\ntrue\n{command}\n```\n").finish).split("\n", 2)
    assert (place, outcome[:11], "missing" in output) == (f"page.md:5: {command}", "exited with", True)


def test_output_must_be_as_the_page_shows_it(reader_of):
    said = failure_of(reader_of("```\n$ seq 9\n1\n...\n9\n$ echo a\nb\n```\n").finish)
    assert said == "page.md:6: echo a\nprinted:\na\n\nbut the page shows:\nb\n"


@pytest.mark.parametrize("block", ["```\nb\n```", "```yaml\nb\n```", "    b"])
def test_a_block_that_is_no_program_must_be_used(reader_of, block):
    reader = reader_of(f"```json\na\n```\n\n{block}\n")
    assert reader.block("a") == "a\n"
    assert ": b\nis not used" in failure_of(reader.finish)


def test_a_replacement_or_an_exemption_cannot_go_stale(reader_of):
    reader = reader_of("```sh\nfalse\ntouch NAME\n```\n")
    assert "has 0" in failure_of(reader.leave_out, "gone", because="it needs a cloud")
    assert "has 2" in failure_of(reader.leave_out, "\n", because="it needs a cloud")
    reader.leave_out("false", because="it needs a cloud")
    reader.replace("NAME", "made")
    reader.replace("GONE", "unused")
    assert failure_of(reader.finish).endswith("the replacement of ['GONE']")
    assert (reader.folder / "made").exists()


def test_only_a_stand_in_is_called_and_its_refusal_counts(reader_of, keep):
    known, unknown = keep(Receiver()), keep(Receiver())
    known.decide = lambda: (True, 403)
    reader = reader_of(f"```sh\ncurl -d a {unknown.url}\ncurl -d a HOOK\n```\n")
    reader.replace("HOOK", known.url)
    assert f"is not run, as it names ['{unknown.host}']" in failure_of(reader.finish)
    assert "403" in failure_of(reader.finish)
    assert (known.tries, unknown.tries) == (1, 0)


@pytest.mark.parametrize(
    "command",
    [
        "carbon webhook create ci https://{}/in",
        "export CARBON_DATABASE=postgresql://carbon:secret@{}/carbon",
        "export CARBON_URL={}",
        "carbon whoami --url {}",
        "carbon tenant update --add-host {}",
        "curl {}/readyz",
    ],
)
def test_an_address_is_found_however_it_is_written(command):
    own = ["127.0.0.1:1234"]
    assert foreign_addresses(command.format(*own), own) == []
    for address in (
        "127.0.0.1:8181",
        "127.0.0.1:12345",
        "127.0.0.1",
        "localhost:1234",
        "[::1]:1",
        "a.example.com",
        "db",
    ):
        assert foreign_addresses(command.format(address), own), address


@pytest.mark.parametrize(
    ("command", "rest"),
    [
        ("carbon connection create crm --host 127.0.0.1", " --port 1234"),
        ("carbon storage create lake --type s3", " --endpoint http://127.0.0.1:1234"),
    ],
)
def test_an_address_that_is_left_to_a_default_is_foreign(command, rest):
    assert foreign_addresses(command, ["127.0.0.1:1234"])
    assert foreign_addresses(command + rest, ["127.0.0.1:1234"]) == []
