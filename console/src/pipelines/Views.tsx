import { useQuery } from "@tanstack/react-query";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { type ReactNode, useMemo } from "react";
import { Link } from "react-router";

import { allPages, api, type Schemas } from "../api/client";
import { counted, words } from "../base/format";
import { dotted, pathOf } from "../base/names";
import { useParameter } from "../base/parameter";
import { useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { Flow } from "../ui/Flow";
import { layOut } from "../ui/layers";
import { Code, KindIcon, Page } from "../ui/parts";
import { Empty, Loaded, Notice } from "../ui/states";
import { Finding, lagText, refetchInterval, rowsOf, State, type View } from "./parts";
import { Refreshes } from "./Refreshes";

type Shown = { table: Schemas["ViewSource"]; view?: View; isChosen?: boolean };

const size = { width: 220, height: 68 };
/** Beyond this a drawing shows nothing, and takes long. */
const mostDrawn = 150;
const example = `CREATE MATERIALIZED VIEW shop.revenue TARGET_LAG = '5 minutes' AS
SELECT status, sum(amount) AS revenue FROM shop.orders GROUP BY status`;

function Box({ data: { table, view, isChosen } }: NodeProps<Node<Shown>>): ReactNode {
  const { links } = useTenant();
  const to = view ? links.page("pipelines/views", { view: table.table_id }) : links.table(table.table_id);
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Link
        className="dataset"
        title={dotted(pathOf(table))}
        style={size}
        to={to}
        aria-current={isChosen ? "page" : undefined}
      >
        <KindIcon kind={table.kind} />
        <span>
          <strong>{table.name}</strong>
          <small>
            {table.namespace.join(".")}
            {view && view.lag_seconds > 0 && ` · lag ${lagText(view)}`}
          </small>
          {view && <State of={view} />}
        </span>
      </Link>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}

const nodeTypes = { box: Box };

/** If there are too many, the chosen one with those next to it. */
function drawn(views: View[], chosen: View | undefined): View[] {
  if (views.length <= mostDrawn) return views;
  const reads = (view: View, source: View): boolean => view.sources.some((each) => each.table_id === source.table_id);
  return views
    .filter((view) => chosen && (view === chosen || reads(view, chosen) || reads(chosen, view)))
    .slice(0, mostDrawn);
}

function Graph({ views, chosen }: { views: View[]; chosen: View | undefined }): ReactNode {
  const { nodes, edges } = useMemo(() => {
    const some = drawn(views, chosen);
    const boxes = new Map<string, Shown>(
      some.flatMap((view) => view.sources).map((table) => [table.table_id, { table }]),
    );
    for (const view of some)
      boxes.set(view.table_id, { table: { ...view, kind: "materialized_view" }, view, isChosen: view === chosen });
    const arrows = some.flatMap((view) =>
      view.sources.map((each) => ({ source: each.table_id, target: view.table_id })),
    );
    return layOut(boxes, arrows, size);
  }, [views, chosen]);
  return (
    <>
      {views.length > mostDrawn && (
        <Notice>There are {counted(views.length, "view")}. Choose one to see those next to it.</Notice>
      )}
      {nodes.length > 0 && <Flow key={nodes.length} nodes={nodes} edges={edges} nodeTypes={nodeTypes} />}
    </>
  );
}

export default function Views(): ReactNode {
  const { reads, path, links } = useTenant();
  const [asked] = useParameter("view");
  const read = reads.of(["materialized-views"], () =>
    allPages(
      (query) => api.GET("/api/v1/tenants/{tenant}/materialized-views", { params: { path, query } }),
      (page) => page.materialized_views,
    ),
  );
  const empty = (
    <Empty title="No materialized views to show">
      <p>Declare a table as a query, and Carbon keeps it fresh.</p>
      <Code text={example} what="the example" />
    </Empty>
  );
  return (
    <Page title="Materialized views">
      <Loaded query={useQuery({ ...read, refetchInterval })}>
        {(views) => {
          const chosen = views.find((view) => view.table_id === asked);
          return (
            <>
              <Graph views={views} chosen={chosen} />
              {chosen && <Refreshes key={asked} id={chosen.table_id} title={dotted(pathOf(chosen))} />}
              <DataTable
                label="Materialized views"
                rows={views.toSorted((a, b) => dotted(pathOf(a)).localeCompare(dotted(pathOf(b))))}
                keyOf={(row) => row.table_id}
                empty={empty}
                columns={[
                  {
                    title: "View",
                    value: (row) => dotted(pathOf(row)),
                    cell: (row) => (
                      <Link to={links.page("pipelines/views", { view: row.table_id })}>{dotted(pathOf(row))}</Link>
                    ),
                  },
                  { title: "State", value: (row) => row.state, cell: (row) => <State of={row} /> },
                  { title: "Lag", kind: "nowrap", value: (row) => row.lag_seconds, cell: lagText },
                  { title: "Rows", kind: "number", value: (row) => row.rows, cell: rowsOf },
                  { title: "Method", value: (row) => words(row.method) },
                  { title: "Last run", cell: (row) => <Finding of={row.last_run} /> },
                ]}
              />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
