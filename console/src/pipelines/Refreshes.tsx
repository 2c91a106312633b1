import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { api, ok } from "../api/client";
import { count, duration, unknown, words } from "../base/format";
import { useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { Code, Figures, Section, Status, When } from "../ui/parts";
import { Loaded } from "../ui/states";
import { Finding, lagText, refetchInterval, rowsOf, State, Steering, viewRoute } from "./parts";

/** One materialized view: how it stands, its definition, and its runs. */
export function Refreshes({ id, title = "Refreshes" }: { id: string; title?: string }): ReactNode {
  const { reads, path } = useTenant();
  const params = { path: { ...path, id } };
  const read = reads.of(["refreshes", id], () =>
    Promise.all([ok(api.GET(viewRoute, { params })), ok(api.GET(`${viewRoute}/runs`, { params }))]),
  );
  return (
    <Loaded query={useQuery({ ...read, refetchInterval })}>
      {([view, { runs }]) => (
        <Section title={title} actions={<Steering of={view} />}>
          <Figures
            items={[
              ["State", <State of={view} />],
              ["Lag", lagText(view)],
              ["Rows", rowsOf(view)],
              ["Equals its query of", <When at={view.current_at} />],
              ["Runs as", view.run_as],
            ]}
          />
          <Code text={view.query} what="its query" />
          <p className="muted">{view.method_reason}.</p>
          <DataTable
            label="Runs"
            rows={runs}
            keyOf={(row) => row.statement_id + row.ended_at}
            isLog
            columns={[
              { title: "Started", cell: (row) => <When at={row.started_at} /> },
              {
                title: "Took",
                kind: "number",
                cell: (row) => duration(Date.parse(row.ended_at) - Date.parse(row.started_at)),
              },
              { title: "Outcome", cell: (row) => <Status of={row.outcome} /> },
              { title: "Method", value: (row) => (row.method ? words(row.method) : unknown) },
              { title: "Added", kind: "number", cell: (row) => count(row.rows_added) },
              { title: "Removed", kind: "number", cell: (row) => count(row.rows_removed) },
              { title: "Asked by", value: (row) => row.requested_by ?? "A target lag" },
              { title: "Reason", cell: (row) => <Finding of={row} /> },
            ]}
          />
        </Section>
      )}
    </Loaded>
  );
}
