import { useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";

import { refresh, useChange } from "../api/changes";
import { api, ok } from "../api/client";
import { count } from "../base/format";
import { onForeign, type Path } from "../base/names";
import { useTenant } from "../shell/tenant";
import { When } from "../ui/parts";
import { Failure, Loading, Notice } from "../ui/states";

/** For those who manage connections: the latest refresh of the connection, and a way to refresh this part of it. */
export function Refresh({ coordinate }: { coordinate: Path }): ReactNode {
  const { reads, path } = useTenant();
  const client = useQueryClient();
  const params = { path: { ...path, name: coordinate[0] ?? "" } };
  const run = useQuery({
    ...reads.of(["connection", coordinate[0]], () =>
      ok(api.GET("/api/v1/tenants/{tenant}/connections/{name}", { params })),
    ),
    refetchInterval: ({ state }) => (state.data?.refresh?.state === "running" ? 500 : false),
  }).data?.refresh;
  const start = useChange((details: boolean) =>
    ok(
      api.POST("/api/v1/tenants/{tenant}/mirror/refresh", {
        params: { path },
        body: { on: onForeign(coordinate), details },
      }),
    ),
  );
  const endedAt = run?.ended_at;
  useEffect(() => {
    if (endedAt) void refresh(client);
  }, [endedAt, client]);
  if (run === undefined) return null;
  if (run?.state === "running")
    return <Loading what={`Reading ${run.phase}: ${count(run.done)} of ${count(run.total)}`} />;
  return (
    <>
      <div className="row wrap">
        <button onClick={() => start.send(true)}>Refresh</button>
        {coordinate.length < 3 && <button onClick={() => start.send(false)}>Refresh names only</button>}
        <span className="muted">
          {run ? (
            <>
              The connection’s last refresh began on <When at={run.started_at} />.
            </>
          ) : (
            "It has never been refreshed. Queries do not need that."
          )}
        </span>
      </div>
      {start.error && <Failure error={start.error} />}
      {run?.error && <Notice tone="bad">That refresh failed. {run.error}</Notice>}
    </>
  );
}
