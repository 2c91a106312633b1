"""The answers that have changed on purpose. Each is in CHANGELOG.md, and is listed for the releases before it."""

# The release, the question's request or SQL, and today's answer.
CHANGES = {
    # "`user`, `current_user` and `session_user` give the caller."
    ("5a57911", "SELECT current_user"): {"answer": [["europe"]]},
}


def with_stale_projections(answer):
    """Each is built again when it is next read."""
    return answer | {"projections": [each | {"state": "stale"} for each in answer["projections"]]}


def expected_today(release, question):
    recorded = {key: question[key] for key in ("status", "answer") if key in question}
    if (release, question.get("request")) == ("5a57911", "GET /api/v1/tenants/acme/projections"):
        return recorded | {"answer": with_stale_projections(recorded["answer"])}
    return CHANGES.get((release, question.get("request") or question.get("sql")), recorded)
