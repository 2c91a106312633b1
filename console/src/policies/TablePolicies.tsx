import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { type AnyTable, isForeignTable } from "../api/reads";
import { bytes, count } from "../base/format";
import { useMay, useScreens, useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { Section, Status, When } from "../ui/parts";
import { Empty, Loaded, Notice } from "../ui/states";
import { NewTablePolicy } from "./editing";
import { PolicyList } from "./Policies";
import { Preview } from "./Preview";
import { Filter, Masks, masksText } from "./rules";

type Props = { table: AnyTable & { name: string } };

function Projections({ table }: Props): ReactNode {
  const query = useQuery({
    ...useTenant().reads.projections(table.id),
    refetchInterval: ({ state }) =>
      state.data?.some((each) => each.state === "building" || each.state === "waiting") ? 2000 : false,
  });
  const screens = useScreens();
  const empty = (
    <Empty title="No projections yet">
      A projection is a copy with only what a restricted reader may see. It is built when they first read{" "}
      {screens
        ? "with an outside engine. Carbon’s SQL and the ontology need none."
        : "with Spark or an outside engine."}
    </Empty>
  );
  return (
    <Loaded query={query}>
      {(all) => (
        <>
          <DataTable
            label="Projections"
            rows={all}
            keyOf={(row) => row.key}
            sortedBy={0}
            empty={empty}
            columns={[
              {
                title: "Row filter",
                value: (row) => row.row_filter_text,
                cell: (row) => <Filter text={row.row_filter_text} />,
              },
              { title: "Masks", value: (row) => masksText(row.masks), cell: (row) => <Masks of={row.masks} /> },
              {
                title: "State",
                value: (row) => row.state,
                cell: (row) => (
                  <>
                    <Status of={row.state} />
                    {row.error !== null && <p className="muted message">{row.error}</p>}
                  </>
                ),
              },
              { title: "Rows", kind: "number", value: (row) => row.rows, cell: (row) => count(row.rows) },
              { title: "Size", kind: "number", value: (row) => row.bytes, cell: (row) => bytes(row.bytes) },
              { title: "Built", value: (row) => row.built_at, cell: (row) => <When at={row.built_at} /> },
              { title: "Last used", value: (row) => row.used_at, cell: (row) => <When at={row.used_at} /> },
            ]}
          />
          {all.some((each) => each.state === "ready" && each.rows === null) && (
            <p className="muted">Rows and sizes are shown only to those who can read the whole table.</p>
          )}
        </>
      )}
    </Loaded>
  );
}

function Managed({ table }: Props): ReactNode {
  const managesAll = useMay({})("CATALOG_MANAGE_ACCESS");
  const screens = useScreens();
  const empty = <Empty title="No policies to show">A policy filters this table’s rows and masks its columns.</Empty>;
  return (
    <Loaded query={useQuery(useTenant().reads.policies(table.id))}>
      {(policies) => (
        <>
          <Section title="Policies" actions={<NewTablePolicy table={table} />}>
            {isForeignTable(table) && !screens && (
              <Notice tone="warn">
                This tenant’s engine is Spark, so those whom a policy restricts cannot read a foreign table at all.
              </Notice>
            )}
            <PolicyList policies={policies} empty={empty} />
            {!managesAll && (
              <p className="muted">A tag’s policy is listed only if you manage access where it is set.</p>
            )}
          </Section>
          <Section title="Preview">
            {managesAll ? (
              <Preview table={table} policies={policies} />
            ) : (
              <p className="muted">A preview is for those who manage access to the whole tenant.</p>
            )}
          </Section>
          {!isForeignTable(table) && (
            <Section title="Projections">
              <Projections table={table} />
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}

export function TablePolicies({ table }: Props): ReactNode {
  const refusal = <Empty title="You may not see its policies">They are for those who manage access to it.</Empty>;
  return (
    <Loaded query={useQuery(useTenant().reads.ownPrivileges({ table: table.id }))}>
      {(held) => (held.includes("CATALOG_MANAGE_ACCESS") ? <Managed table={table} /> : refusal)}
    </Loaded>
  );
}
