import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { useChange } from "../api/changes";
import { allPages, api, ok } from "../api/client";
import { duration, unknown } from "../base/format";
import { useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { DeleteButton } from "../ui/dialogs";
import { Pages } from "../ui/Pages";
import { Page, Status, When } from "../ui/parts";
import { Empty, Failure, Loaded } from "../ui/states";
import { cancel, hasEnded, type Statement } from "./statements";

function Opening({ text }: { text: string }): ReactNode {
  return <code className="clipped">{text.slice(0, 300)}</code>;
}

export function StatementHistory(): ReactNode {
  const { path, links } = useTenant();
  const stop = useChange((id: string) => cancel(path, id));
  const read = async (after: string | undefined): Promise<{ items: Statement[]; next: string | null }> => {
    const { statements, next } = await ok(
      api.GET("/api/v1/tenants/{tenant}/sql/statements", {
        params: { path, query: { after, limit: 50, generated: false } },
      }),
    );
    return { items: statements, next };
  };
  const empty = (
    <Empty title="You have run nothing yet">
      What you run in the <Link to={links.page("sql/editor")}>editor</Link> or through the API is listed here.
    </Empty>
  );
  return (
    <Page title="History">
      {stop.error && <Failure error={stop.error} />}
      <Pages queryKey={["history"]} read={read} isUnderWay={(statement) => !hasEnded(statement)}>
        {(statements) => (
          <DataTable
            label="Statements"
            rows={statements}
            keyOf={(row) => row.statement_id}
            empty={empty}
            isLog
            columns={[
              {
                title: "Statement",
                cell: (row) => (
                  <Link to={links.page("sql/editor", { statement: row.statement_id })}>
                    <Opening text={row.statement} />
                  </Link>
                ),
              },
              { title: "State", cell: (row) => <Status of={row.status.state} /> },
              { title: "Engine", kind: "nowrap", value: (row) => row.engine },
              {
                title: "Took",
                kind: "number",
                value: (row) =>
                  row.started_at && row.ended_at
                    ? duration(Date.parse(row.ended_at) - Date.parse(row.started_at))
                    : unknown,
              },
              { title: "When", cell: (row) => <When at={row.created_at} /> },
              {
                title: "Actions",
                kind: "actions",
                cell: (row) =>
                  !hasEnded(row) && (
                    <button className="quiet" onClick={() => stop.send(row.statement_id)}>
                      Cancel
                    </button>
                  ),
              },
            ]}
          />
        )}
      </Pages>
    </Page>
  );
}

export function SavedQueries(): ReactNode {
  const { path, links, reads } = useTenant();
  const saved = reads.of(["saved"], () =>
    allPages(
      (query) => api.GET("/api/v1/tenants/{tenant}/sql/queries", { params: { path, query } }),
      (page) => page.queries,
    ),
  );
  const remove = (id: string): Promise<unknown> =>
    ok(api.DELETE("/api/v1/tenants/{tenant}/sql/queries/{id}", { params: { path: { ...path, id } } }));
  const empty = (
    <Empty title="No saved queries">
      Write one in the <Link to={links.page("sql/editor")}>editor</Link>, and press Save.
    </Empty>
  );
  return (
    <Page title="Saved queries">
      <Loaded query={useQuery(saved)}>
        {(queries) => (
          <DataTable
            label="Saved queries"
            rows={queries}
            keyOf={(row) => row.id}
            sortedBy={0}
            empty={empty}
            columns={[
              {
                title: "Name",
                value: (row) => row.name,
                cell: (row) => <Link to={links.page("sql/editor", { saved: row.id })}>{row.name}</Link>,
              },
              { title: "Statement", value: (row) => row.statement, cell: (row) => <Opening text={row.statement} /> },
              { title: "Saved", value: (row) => row.updated_at, cell: (row) => <When at={row.updated_at} /> },
              {
                title: "Actions",
                kind: "actions",
                cell: (row) => <DeleteButton name={row.name} act={() => remove(row.id)} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
