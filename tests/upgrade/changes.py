"""The answers that have changed on purpose. Each is in CHANGELOG.md, and is listed for the releases before it."""

# The release, the question's request or SQL, and today's answer.
CHANGES = {
    # "`user`, `current_user` and `session_user` give the caller."
    ("5a57911", "SELECT current_user"): {"answer": [["europe"]]},
}


def expected_today(release, question):
    recorded = {key: question[key] for key in ("status", "answer") if key in question}
    return CHANGES.get((release, question.get("request") or question.get("sql")), recorded)
