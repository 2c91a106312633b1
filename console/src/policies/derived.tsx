/** Policies that came with data from another table. */

import type { ReactNode } from "react";
import { Link } from "react-router";

import { dotted, levelsOf, pathOf } from "../base/names";
import { objectText } from "../govern/privileges";
import { useTableById, useTenant } from "../shell/tenant";
import { Notice } from "../ui/states";
import type { Policy } from "./rules";

export function isShut(policy: Policy): boolean {
  return policy.derived_from !== null && policy.row_filter === false;
}

export function Source({ id }: { id: string }): ReactNode {
  const { links } = useTenant();
  const { own, foreign } = useTableById(id);
  if (own.data) return <Link to={links.table(id)}>{dotted(pathOf(own.data))}</Link>;
  if (foreign.data) return <Link to={links.foreign(levelsOf(foreign.data.on))}>{objectText(foreign.data.on)}</Link>;
  return foreign.isError ? "a table that is gone or hidden from you" : "another table";
}

export function ShutNotice({ policy }: { policy: Policy }): ReactNode {
  return (
    <Notice tone="warn">
      <p>
        <strong>{objectText(policy.on)}</strong> is shut: only those who are exempt see any rows. It has data from{" "}
        <Source id={policy.derived_from ?? ""} />, whose policy could not be carried over to its columns.
      </p>
      <p>
        Edit the policy below to put a filter on this table’s columns in the place of FALSE, or delete it if every
        reader may see every row.
      </p>
    </Notice>
  );
}
