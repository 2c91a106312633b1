import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { useChange } from "../api/changes";
import { api, ok, type Schemas } from "../api/client";
import { bytes, duration, unknown } from "../base/format";
import { parseDotted } from "../base/names";
import { useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton, DeleteButton } from "../ui/dialogs";
import { Boxes } from "../ui/forms";
import { Page, Status } from "../ui/parts";
import { Empty, Failure, Loaded } from "../ui/states";
import { modes, NewSync } from "./NewSync";
import { Sources } from "./Sources";

type Sync = Schemas["Sync"];

const route = "/api/v1/tenants/{tenant}/syncs/{name}";

function Actions({ of: { name, state, mode, slot } }: { of: Sync }): ReactNode {
  const params = { path: { ...useTenant().path, name } };
  const steer = useChange((verb: "pause" | "resume") => ok(api.POST(`${route}/${verb}`, { params })));
  const [verb, label] =
    state === "paused" || state === "stopped" ? (["resume", "Resume"] as const) : (["pause", "Pause"] as const);
  return (
    <>
      {state !== "deleting" && (
        <button
          className="quiet"
          aria-label={`${label} ${name}`}
          disabled={steer.isPending}
          onClick={() => steer.send(verb)}
        >
          {label}
        </button>
      )}
      {state !== "deleting" && mode !== "files" && (
        <ChangeButton
          label="Copy again"
          name={`Copy again: ${name}`}
          look="quiet"
          title={`Copy ${name} again?`}
          verb="Copy"
          act={() => ok(api.POST(`${route}/recopy`, { params }))}
        >
          <p>Its tables are replaced by what the origin has now, with today’s tables and columns, in one commit.</p>
        </ChangeButton>
      )}
      <DeleteButton
        name={name}
        act={(form) => ok(api.DELETE(route, { params: { ...params, query: { force: form.has("force") } } }))}
      >
        <p>Its tables stay, with the rows that they have.{slot && " Its slot at the origin is dropped."}</p>
        {slot && (
          <Boxes label="If the origin is gone" name="force" options={["Forget the sync, and leave its slot there"]} />
        )}
      </DeleteButton>
      {steer.error && <Failure error={steer.error} />}
    </>
  );
}

function Target({ of: { to, mode } }: { of: Sync }): ReactNode {
  const { links } = useTenant();
  const levels = parseDotted(to);
  const table = { namespace: levels.slice(0, -1), name: levels.at(-1) ?? "" };
  return <Link to={mode === "files" ? links.named(table) : links.space(levels)}>{to}</Link>;
}

export function Syncs(): ReactNode {
  const { reads, path } = useTenant();
  const read = reads.of(
    ["syncs"],
    async () => (await ok(api.GET("/api/v1/tenants/{tenant}/syncs", { params: { path } }))).syncs,
  );
  const empty = (
    <Empty title="No syncs to show">
      A sync keeps tables equal to those of a foreign database, or loads the new files of a bucket.
    </Empty>
  );
  return (
    <Page title="Syncs" actions={<NewSync />}>
      <Loaded query={useQuery({ ...read, refetchInterval: 2000 })}>
        {(all) => (
          <DataTable
            label="Syncs"
            rows={all}
            keyOf={(row) => row.name}
            empty={empty}
            columns={[
              { title: "Name", value: (row) => row.name },
              { title: "Mode", kind: "nowrap", value: (row) => modes[row.mode] },
              { title: "From", value: (row) => row.from },
              { title: "To", value: (row) => row.to, cell: (row) => <Target of={row} /> },
              {
                title: "State",
                value: (row) => row.state,
                cell: ({ state, error, note }) => (
                  <>
                    <Status of={state} />
                    {error && <p className="message">{error}</p>}
                    {note && <p className="muted">{note}</p>}
                  </>
                ),
              },
              {
                title: "Lag",
                kind: "number",
                value: (row) => row.lag_seconds,
                cell: ({ lag_seconds }) => (lag_seconds === null ? unknown : duration(lag_seconds * 1000)),
              },
              { title: "Slot", kind: "number", value: (row) => row.slot_bytes, cell: (row) => bytes(row.slot_bytes) },
              { title: "Actions", kind: "actions", cell: (row) => <Actions of={row} /> },
            ]}
          />
        )}
      </Loaded>
      <Sources />
    </Page>
  );
}
