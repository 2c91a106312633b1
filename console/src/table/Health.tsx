import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { EditUpkeep } from "../govern/Upkeep";
import { api, ok, type Schemas } from "../api/client";
import { bytes, count, duration, words } from "../base/format";
import { useMay, useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton } from "../ui/dialogs";
import { Pages } from "../ui/Pages";
import { Figures, Section, Status, When } from "../ui/parts";
import { Empty, Failure, Loaded, Loading, Notice } from "../ui/states";
import { EraseRows } from "./Erasure";
import { Steps } from "./Steps";

type Run = Schemas["UpkeepRun"];

function scheduleText(policy: Schemas["UpkeepFields"]): string {
  if (!policy.enabled) return "A full upkeep runs only when asked. Its policy can give it a schedule.";
  const steps = (["expire_snapshots", "remove_orphans", "compact", "rewrite_manifests"] as const).filter(
    (step) => policy[step],
  );
  return `Every ${duration((policy.interval_seconds ?? 0) * 1000)}: ${steps.map(words).join(", ").toLowerCase()}.`;
}

function policyText(policy: Schemas["UpkeepFields"]): string {
  const compaction =
    policy.auto_compact && policy.compact
      ? "Small files are compacted soon after writes."
      : "Small files are not compacted after writes.";
  return `${compaction} ${scheduleText(policy)}`;
}

function Findings({ health }: { health: Schemas["TableHealth"] }): ReactNode {
  const { position, equality, vectors } = health.delete_files;
  return (
    <>
      <Figures
        items={[
          ["Data files", count(health.data_files.files)],
          [`Below ${bytes(health.small_files.below_bytes)}`, count(health.small_files.files)],
          ["Delete files", count(position.files + equality.files + vectors.files)],
          ["Manifests", count(health.manifests.files)],
          ["Snapshots", count(health.snapshots.total)],
          ["Past their time", count(health.snapshots.expired)],
          ["Can be freed", bytes(health.reclaimable.bytes)],
          ["Faults to repair", count(Object.values(health.faults).reduce((sum, each) => sum + each))],
        ]}
      />
      {health.advice.map((line) => (
        <Notice key={line} tone="warn">
          {line}
        </Notice>
      ))}
      {health.advice.length === 0 && <Notice>It needs no upkeep now.</Notice>}
      <p className="muted">{policyText(health.policy)}</p>
    </>
  );
}

function OwnHealth({ table }: { table: Schemas["Table"] }): ReactNode {
  const { reads, path } = useTenant();
  const may = useMay({ table: table.id });
  const params = { path: { ...path, id: table.id } };
  const health = useQuery({
    ...reads.of(["health", table.id, table.metadata_location], () =>
      ok(api.GET("/api/v1/tenants/{tenant}/tables/{id}/health", { params })),
    ),
    refetchOnWindowFocus: false,
    placeholderData: keepPreviousData,
    meta: { costly: true },
  });
  const maintain = (apply: boolean): Promise<Run> =>
    ok(api.POST("/api/v1/tenants/{tenant}/tables/{id}/maintain", { params, body: { apply } }));
  const preview = useMutation({ mutationFn: () => maintain(false) });
  const readRuns = async (after: string | undefined): Promise<{ items: Run[]; next: string | null }> => {
    const query = { table: table.id, after, limit: 20 };
    const { runs, next } = await ok(api.GET("/api/v1/tenants/{tenant}/upkeep/runs", { params: { path, query } }));
    return { items: runs, next };
  };
  const actions = may("TABLE_WRITE_DATA") && (
    <>
      <EditUpkeep on={{ table: table.id }} name={table.name} label="Policy" />
      <button onClick={() => preview.mutate()}>Dry run</button>
      <ChangeButton
        label="Run upkeep"
        title={`Run upkeep on ${table.name}?`}
        verb="Run"
        isDangerous
        act={() => maintain(true).finally(preview.reset)}
      >
        <p>
          As the table’s policy says, it expires old snapshots and deletes the files that only they use. It also deletes
          orphans: old files in the table’s location that no snapshot uses, whoever put them there. That cannot be
          undone; a dry run names what would go.
        </p>
      </ChangeButton>
    </>
  );
  return (
    <>
      <Loaded query={health} what="Looking at its files">
        {(found) => <Findings health={found} />}
      </Loaded>
      <Section title="Upkeep" actions={actions}>
        {preview.isPending && <Loading what="Working out what upkeep would do" />}
        {preview.error && <Failure error={preview.error} />}
        {preview.data && (
          <Notice>
            <p>A dry run, which has changed nothing:</p>
            <Steps run={preview.data} />
          </Notice>
        )}
        <Pages queryKey={["runs", table.id]} read={readRuns} isUnderWay={(run) => run.ended_at === null}>
          {(runs) => (
            <DataTable
              label="Runs"
              rows={runs}
              keyOf={(run) => run.id ?? ""}
              isLog
              empty={<Empty title="No runs yet">Each run of upkeep is listed here, with what it did.</Empty>}
              columns={[
                { title: "When", cell: (run) => <When at={run.created_at} /> },
                { title: "By", value: (run) => run.requested_by ?? "The schedule" },
                { title: "State", cell: (run) => <Status of={run.state} /> },
                { title: "Steps", cell: (run) => <Steps run={run} /> },
              ]}
            />
          )}
        </Pages>
      </Section>
      {may("TABLE_WRITE_DATA") && may("CATALOG_MANAGE_ACCESS") && <EraseRows table={table} />}
    </>
  );
}

export function Health({ table }: { table: Schemas["Table"] }): ReactNode {
  return table.restricted ? (
    <Empty title="Not shown under a policy">
      Health and upkeep are about the whole table, with the rows that are hidden from you.
    </Empty>
  ) : (
    <OwnHealth table={table} />
  );
}
