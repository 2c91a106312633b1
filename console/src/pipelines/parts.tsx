import type { ReactNode } from "react";

import { useChange } from "../api/changes";
import { api, ok, type Schemas } from "../api/client";
import { count, duration, unknown } from "../base/format";
import { useMay, useTenant } from "../shell/tenant";
import { succeeded } from "../sql/statements";
import { ChangeButton } from "../ui/dialogs";
import { Badge, Status } from "../ui/parts";
import { Failure } from "../ui/states";

export type View = Schemas["MaterializedView"];

export const viewRoute = "/api/v1/tenants/{tenant}/materialized-views/{id}";
/** How often a page reads the views' states again. */
export const refetchInterval = 2000;

export function lagText({ lag_seconds, target_lag_seconds }: View): string {
  const lag = lag_seconds > 0 ? duration(lag_seconds * 1000) : "None";
  return target_lag_seconds === null ? lag : `${lag} of ${duration(target_lag_seconds * 1000)}`;
}

export function rowsOf({ rows, rows_are_upper_bound }: View): string {
  return rows_are_upper_bound ? `At most ${count(rows)}` : count(rows);
}

export function State({ of }: { of: View }): ReactNode {
  return (
    <span className="tags">
      <Status of={of.state} />
      {of.is_late && <Badge tone="bad">Late</Badge>}
    </span>
  );
}

/** Why a run took its method, or published nothing. */
export function Finding({ of }: { of: Schemas["RefreshRun"] | null }): ReactNode {
  if (!of) return unknown;
  return of.error ? <p className="message">{of.error}</p> : (of.reason ?? unknown);
}

export function Steering({ of: { table_id: id, name, state } }: { of: View }): ReactNode {
  const { path } = useTenant();
  const may = useMay({ table: id });
  const params = { path: { ...path, id } };
  const refresh = async (full: boolean): Promise<unknown> =>
    succeeded(path, await ok(api.POST(`${viewRoute}/refresh`, { params, body: { full } })));
  const steer = useChange((verb: "refresh" | "pause" | "resume") =>
    verb === "refresh" ? refresh(false) : ok(api.POST(`${viewRoute}/${verb}`, { params })),
  );
  const [verb, label] = state === "paused" ? (["resume", "Resume"] as const) : (["pause", "Pause"] as const);
  return (
    <>
      {may("TABLE_WRITE_DATA") && (
        <>
          <button aria-label={`Refresh ${name}`} disabled={steer.isPending} onClick={() => steer.send("refresh")}>
            Refresh
          </button>
          <ChangeButton label="Rebuild" title={`Rebuild ${name}?`} verb="Rebuild" act={() => refresh(true)}>
            <p>All its rows are computed again. Readers keep the old ones until that is done.</p>
          </ChangeButton>
        </>
      )}
      {may("TABLE_WRITE_PROPERTIES") && (
        <button aria-label={`${label} ${name}`} disabled={steer.isPending} onClick={() => steer.send(verb)}>
          {label}
        </button>
      )}
      {steer.error && <Failure error={steer.error} />}
    </>
  );
}
