"""A SQL statement, as one principal follows it."""

from harness.api import eventually, ok

ENDLESS = "SELECT sum(i % 7) FROM range(1000000000000) AS t(i)"


class Statement:
    def __init__(self, principal, answer):
        self.principal, self.answer, self.id = principal, answer, answer["statement_id"]
        self.path = f"/sql/statements/{self.id}"

    @property
    def state(self):
        return self.answer["status"]["state"]

    def poll(self, wait="0s"):
        self.answer = ok(self.principal.api("GET", self.path, params={"wait_timeout": wait}))
        return self

    def wait(self):
        if not self.answer["ended_at"]:
            eventually(lambda: self.poll("5s").answer, 120, until=lambda answer: answer["ended_at"])
        return self

    def running(self):
        eventually(lambda: self.poll().state, until=lambda state: state != "PENDING")
        assert self.state == "RUNNING", self.answer["status"]
        return self

    def cancel(self):
        ok(self.principal.api("POST", self.path + "/cancel"))
        return self.poll()

    def chunk(self, index):
        return self.principal.api("GET", f"{self.path}/result/chunks/{index}")

    @property
    def manifest(self):
        assert self.answer["status"] == {"state": "SUCCEEDED"}
        return self.answer["manifest"]

    def chunks(self):
        return [self.chunk(index).content for index in range(self.manifest["total_chunk_count"])]

    def rows(self):
        total, chunk = self.manifest["total_row_count"], self.answer["result"]
        rows = list(chunk["data_array"])
        while link := chunk.get("next_chunk_internal_link"):
            chunk = ok(self.principal.request("GET", link))
            assert chunk["row_offset"] == len(rows)
            rows += chunk["data_array"]
        assert len(rows) == total
        return rows

    def fails(self, code, words=""):
        """Gives the message."""
        assert self.wait().state == "FAILED", f"{self.answer['statement']}: {str(self.answer.get('result'))[:500]}"
        error = self.answer["status"]["error"]
        assert (error["error_code"], words in error["message"]) == (code, True), f"{self.answer['statement']}: {error}"
        assert not self.answer["commits"]
        return error["message"]
