import { useQuery } from "@tanstack/react-query";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { type ReactNode, useMemo } from "react";
import { Link } from "react-router";

import { api, ok } from "../api/client";
import type { AnyTable } from "../api/reads";
import type { paths } from "../api/schema";
import { dotted, pathOf } from "../base/names";
import { useParameter } from "../base/parameter";
import { useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { Flow } from "../ui/Flow";
import { Choice } from "../ui/forms";
import { layOut } from "../ui/layers";
import { KindIcon, When } from "../ui/parts";
import { Empty, Loaded, Notice } from "../ui/states";
import { ColumnLineage } from "./ColumnLineage";

type Graph =
  paths["/api/v1/tenants/{tenant}/tables/{id}/lineage"]["get"]["responses"][200]["content"]["application/json"];
type Dataset = Graph["nodes"][number];
type DatasetNode = Node<{ dataset: Dataset; isShown: boolean }>;

const size = { width: 200, height: 48 };
const depths = ["1", "2", "3", "5", "10"];

const keyOf = (edge: Graph["edges"][number]): string => JSON.stringify([edge.source, edge.target]);

function merged(graphs: Graph[]): Graph {
  return {
    nodes: [...new Map(graphs.flatMap(({ nodes }) => nodes).map((node) => [node.id, node])).values()],
    edges: [...new Map(graphs.flatMap(({ edges }) => edges).map((edge) => [keyOf(edge), edge])).values()],
    truncated: graphs.some(({ truncated }) => truncated),
  };
}

function Box({ data: { dataset, isShown } }: NodeProps<DatasetNode>): ReactNode {
  const to = useTenant().links.lineage(dataset);
  const note =
    dataset.kind === "outside"
      ? " (outside)"
      : dataset.dropped
        ? " (dropped)"
        : dataset.kind === "foreign_table"
          ? " (foreign)"
          : "";
  const text = (
    <>
      <KindIcon kind={dataset.kind} />
      <span>
        <strong>{dataset.name}</strong>
        <small>
          {dataset.namespace.join(".")}
          {note}
        </small>
      </span>
    </>
  );
  const box = { className: "dataset", title: dotted(pathOf(dataset)), style: size };
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      {to === undefined ? (
        <div {...box}>{text}</div>
      ) : (
        <Link {...box} to={to} aria-current={isShown ? "page" : undefined}>
          {text}
        </Link>
      )}
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}

const nodeTypes = { box: Box };

function Drawing({ graph, table }: { graph: Graph; table: { id: string } }): ReactNode {
  const { nodes, edges } = useMemo(() => {
    const boxes = new Map(graph.nodes.map((dataset) => [dataset.id, { dataset, isShown: dataset.id === table.id }]));
    return layOut(boxes, graph.edges, size);
  }, [graph, table.id]);
  const names = new Map(graph.nodes.map((node) => [node.id, dotted(pathOf(node))]));
  const end = (id: string, snapshot: string | null): ReactNode => (
    <>
      {names.get(id)}
      {snapshot && (
        <p className="muted">
          <code>{snapshot}</code>
        </p>
      )}
    </>
  );
  return (
    <>
      {graph.truncated && <Notice tone="warn">The graph is too large to show whole. Choose fewer steps.</Notice>}
      <Flow nodes={nodes} edges={edges} nodeTypes={nodeTypes} />
      <DataTable
        label="Edges"
        rows={graph.edges}
        keyOf={keyOf}
        columns={[
          {
            title: "From",
            value: (row) => names.get(row.source),
            cell: (row) => end(row.source, row.source_snapshot_id),
          },
          {
            title: "To",
            value: (row) => names.get(row.target),
            cell: (row) => end(row.target, row.target_snapshot_id),
          },
          {
            title: "Known from",
            value: (row) =>
              ({ sql: "A SQL statement", document: "Its cells", openlineage: `OpenLineage, ${row.job ?? ""}` })[
                row.known_by
              ],
          },
          { title: "By", value: (row) => row.principal },
          { title: "When", value: (row) => row.time, cell: (row) => <When at={row.time} /> },
        ]}
      />
    </>
  );
}

export default function Lineage({ table }: { table: AnyTable }): ReactNode {
  const { reads, path } = useTenant();
  const [asked, setDepth] = useParameter("depth");
  const depth = depths.find((each) => each === asked) ?? "3";
  const walk = (direction: "upstream" | "downstream"): Promise<Graph> => {
    const params = { path: { ...path, id: table.id }, query: { direction, depth: Number(depth) } };
    return ok(api.GET("/api/v1/tenants/{tenant}/tables/{id}/lineage", { params }));
  };
  const query = useQuery(
    reads.of(["lineage", table.id, depth], async () =>
      merged(await Promise.all([walk("upstream"), walk("downstream")])),
    ),
  );
  const empty = (
    <Empty title="No lineage to show">
      It appears when a SQL statement writes one table from another, or an engine reports through OpenLineage. Tables
      that you may not see are left out.
    </Empty>
  );
  return (
    <>
      <div className="row inline">
        <Choice
          label="Steps each way"
          options={depths}
          value={depth}
          onChange={(event) => setDepth(event.target.value)}
        />
      </div>
      <Loaded query={query}>
        {(graph) => (graph.edges.length > 0 ? <Drawing key={depth} graph={graph} table={table} /> : empty)}
      </Loaded>
      <ColumnLineage table={table} depth={depth} />
    </>
  );
}
