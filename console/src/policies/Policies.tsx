import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { duration } from "../base/format";
import { levelsOf } from "../base/names";
import { objectText } from "../govern/privileges";
import { useMay, useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { Badge, Page, Tags } from "../ui/parts";
import { Empty, Loaded, Notice } from "../ui/states";
import { isShut, ShutNotice, Source } from "./derived";
import { NewTagPolicy, PolicyActions } from "./editing";
import { Filter, Masks, masksText, type Policy, titleOf } from "./rules";

function Target({ policy: { on, object_id, tag, in_trash } }: { policy: Policy }): ReactNode {
  const { links } = useTenant();
  if (tag === null)
    return (
      <>
        <Link
          to={
            on.connection === undefined
              ? links.table(object_id ?? "", "policies")
              : links.foreign(levelsOf(on), "policies")
          }
        >
          {objectText(on)}
        </Link>{" "}
        {in_trash && <Badge>In the trash</Badge>}
      </>
    );
  return (
    <>
      The tag <Badge>{tag}</Badge> in {objectText(on)}
    </>
  );
}

function Exempt({ policy: { except_roles: roles, except_writers: writers } }: { policy: Policy }): ReactNode {
  if (roles.length + writers.length === 0) return <Badge tone="warn">Nobody</Badge>;
  return (
    <>
      <Tags of={roles} />
      {writers.length > 0 && <p className="muted">Who copied only what they saw: {writers.join(", ")}</p>}
    </>
  );
}

export function PolicyList({ policies, empty }: { policies: Policy[]; empty: ReactNode }): ReactNode {
  return (
    <>
      {policies.map(
        (policy) =>
          policy.misfit !== null && (
            <Notice key={policy.id} tone="warn">
              <p>
                <strong>{titleOf(policy)}</strong> cannot be applied, so those whom it restricts are refused.
              </p>
              <p className="message">{policy.misfit}</p>
            </Notice>
          ),
      )}
      {policies.map((policy) => isShut(policy) && !policy.in_trash && <ShutNotice key={policy.id} policy={policy} />)}
      <DataTable
        label="Policies"
        rows={policies}
        keyOf={(row) => row.id}
        sortedBy={0}
        empty={empty}
        columns={[
          {
            title: "Policy",
            value: titleOf,
            cell: (row) => (
              <>
                {row.name === null ? <code>{row.id}</code> : <strong>{row.name}</strong>}{" "}
                {row.inherited_from !== null && <Badge>Inherited</Badge>}{" "}
                {row.misfit !== null && <Badge tone="bad">Does not fit</Badge>}{" "}
                {isShut(row) && <Badge tone="warn">Shuts the table</Badge>}
                {row.derived_from !== null && (
                  <p className="muted">
                    Came with data from <Source id={row.derived_from} />
                  </p>
                )}
              </>
            ),
          },
          {
            title: "On",
            value: (row) => `${objectText(row.on)} ${row.tag ?? ""}`,
            cell: (row) => <Target policy={row} />,
          },
          {
            title: "Row filter",
            value: (row) => row.row_filter_text,
            cell: (row) => <Filter text={row.row_filter_text} />,
          },
          { title: "Masks", value: (row) => masksText(row.masks), cell: (row) => <Masks of={row.masks} /> },
          {
            title: "Exempt",
            value: (row) => [...row.except_roles, ...row.except_writers].join(" "),
            cell: (row) => <Exempt policy={row} />,
          },
          {
            title: "Projection staleness",
            kind: "nowrap",
            value: (row) => row.max_staleness_seconds,
            cell: ({ max_staleness_seconds: seconds }) =>
              seconds > 0 ? duration(seconds * 1000) : <span className="muted">None</span>,
          },
          { title: "Actions", kind: "actions", cell: (row) => <PolicyActions policy={row} /> },
        ]}
      />
    </>
  );
}

export function Policies(): ReactNode {
  const { reads } = useTenant();
  const managesAll = useMay({})("CATALOG_MANAGE_ACCESS");
  const empty = (
    <Empty title="No policies to show">
      A policy filters rows and masks columns. One on a table is made on that table’s Policies tab.
    </Empty>
  );
  return (
    <Page title="Policies" actions={managesAll && <NewTagPolicy />}>
      <Loaded query={useQuery(reads.policies())}>
        {(all) => (
          <>
            {!managesAll && <Notice>These are only the policies on what you manage access to.</Notice>}
            <PolicyList policies={all} empty={empty} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
