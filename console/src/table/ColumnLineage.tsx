import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { api, ok } from "../api/client";
import type { AnyTable } from "../api/reads";
import { dotted, pathOf } from "../base/names";
import { useParameter } from "../base/parameter";
import { useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { Choice } from "../ui/forms";
import { Badge, Section, When } from "../ui/parts";
import { Loaded, Notice } from "../ui/states";

interface Props {
  table: AnyTable;
  depth: string;
}

const wording = {
  upstream: { title: "Upstream columns", none: "Nothing that you may see is known to have gone into" },
  downstream: { title: "Downstream columns", none: "Nothing that you may see is known to be made from" },
};

function Edges({
  table,
  depth,
  column,
  direction,
}: Props & { column: string; direction: keyof typeof wording }): ReactNode {
  const { reads, links, path } = useTenant();
  const params = {
    path: { ...path, id: table.id },
    query: { direction, depth: Number(depth), column: column || undefined },
  };
  const query = useQuery(
    reads.of(["column-lineage", params], () =>
      ok(api.GET("/api/v1/tenants/{tenant}/tables/{id}/column-lineage", { params })),
    ),
  );
  const { title, none } = wording[direction];
  const nodes = new Map(query.data?.nodes.map((node) => [node.id, node]));
  const nameOf = (id: string): string => {
    const node = nodes.get(id);
    return node ? dotted(pathOf(node)) : id;
  };
  const end = (id: string, name: string): ReactNode => {
    const node = nodes.get(id);
    const to = node && id !== table.id && links.lineage(node, name);
    return (
      <p>
        <strong>{name}</strong> <span className="muted">in</span> {to ? <Link to={to}>{nameOf(id)}</Link> : nameOf(id)}{" "}
        {node?.dropped && <Badge>In the trash</Badge>}
      </p>
    );
  };
  return (
    <Section title={title}>
      <Loaded query={query}>
        {({ edges, truncated }) => (
          <>
            {truncated && <Notice tone="warn">There are too many to show. Choose one column, or fewer steps.</Notice>}
            <DataTable
              label={title}
              rows={edges}
              keyOf={(row) => JSON.stringify(row)}
              empty={
                <p className="muted">
                  {none} {column ? "this column" : "its columns"}.
                </p>
              }
              columns={[
                {
                  title: "From",
                  value: (row) => `${row.source_column} in ${nameOf(row.source)}`,
                  cell: (row) => end(row.source, row.source_column),
                },
                {
                  title: "To",
                  value: (row) => `${row.target_column} in ${nameOf(row.target)}`,
                  cell: (row) => end(row.target, row.target_column),
                },
                { title: "How", value: (row) => (row.kind === "copy" ? "Copied" : "Computed") },
                { title: "Known from", value: (row) => (row.known_by === "sql" ? "A SQL statement" : "OpenLineage") },
                { title: "When", value: (row) => row.time, cell: (row) => <When at={row.time} /> },
              ]}
            />
          </>
        )}
      </Loaded>
    </Section>
  );
}

/** What the table's columns were made from, and what was made from them. */
export function ColumnLineage(props: Props): ReactNode {
  const [column, setColumn] = useParameter("column");
  const names = useQuery(useTenant().reads.columnNames(props.table)).data ?? [];
  return (
    <>
      <div className="row inline">
        <Choice
          label="Column"
          options={[["", "All"], ...new Set([...names, column].filter(Boolean))]}
          value={column}
          onChange={(event) => setColumn(event.target.value)}
        />
      </div>
      <Edges {...props} column={column} direction="upstream" />
      <Edges {...props} column={column} direction="downstream" />
    </>
  );
}
