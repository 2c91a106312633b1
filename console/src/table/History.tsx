import { lazy, type ReactNode, useState } from "react";
import { Link } from "react-router";

import type { Schemas } from "../api/client";
import type { Metadata, Snapshot } from "../api/iceberg";
import { bytes, count, counted, words } from "../base/format";
import { useMay, useTenant } from "../shell/tenant";
import { Badge, CopyButton, Section, When } from "../ui/parts";
import { Boundary, Empty, Failure, Loading } from "../ui/states";
import { Restore } from "./actions";
import { WithMetadata } from "./restricted";
import { useMeasuredSizes } from "./sizes";

const Chart = lazy(() => import("../ui/Chart"));

const pageSize = 50;

/** Null if the writer left it out. */
function figure(snapshot: Snapshot, key: string): number | null {
  const value = Number(snapshot.summary?.[key]);
  return Number.isFinite(value) ? value : null;
}

/** Its total then counts rows that have been deleted. */
function hasDeletes(snapshot: Snapshot): boolean {
  return Boolean(figure(snapshot, "total-delete-files"));
}

/** The current snapshot and those that it stems from, oldest first. */
function ancestry(snapshots: Snapshot[], current: string | null): Snapshot[] {
  const unvisited = new Map(snapshots.map((snapshot) => [String(snapshot["snapshot-id"]), snapshot]));
  const found: Snapshot[] = [];
  for (let next = unvisited.get(current ?? ""); next; next = unvisited.get(String(next["parent-snapshot-id"]))) {
    unvisited.delete(String(next["snapshot-id"]));
    found.push(next);
  }
  return found.reverse();
}

function Trend({
  name,
  points,
  format,
}: {
  name: string;
  points: { x: number; y: number | null }[];
  format?: (value: number) => string;
}): ReactNode {
  if (points.every(({ y }) => y === null)) {
    return <Empty title="Not recorded">Its writers have left this total out of their snapshots.</Empty>;
  }
  return (
    <div className="chart">
      <Boundary>
        <Chart name={name} points={points} format={format} />
      </Boundary>
    </div>
  );
}

function Charts({ table, snapshots }: { table: Schemas["Table"]; snapshots: Snapshot[] }): ReactNode {
  const recorded = (snapshot: Snapshot): number | null => figure(snapshot, "total-files-size");
  const measured = useMeasuredSizes(table, {
    missing: snapshots.some((each) => recorded(each) === null),
    history: true,
  });
  const points = (y: (snapshot: Snapshot) => number | null): { x: number; y: number | null }[] =>
    snapshots.map((each) => ({ x: Number(each["timestamp-ms"]), y: y(each) }));
  const sizes = points((each) => recorded(each) ?? measured.data?.get(String(each["snapshot-id"])) ?? null);
  return (
    <div className="pair">
      <Section title={snapshots.some(hasDeletes) ? "Rows over time, deleted ones included" : "Rows over time"}>
        <Trend name="Rows" points={points((each) => figure(each, "total-records"))} />
      </Section>
      <Section title="Size over time">
        {measured.error && <Failure error={measured.error} retry={measured.refetch} />}
        {measured.isLoading ? <Loading what="Measuring" /> : <Trend name="Size" points={sizes} format={bytes} />}
      </Section>
    </div>
  );
}

function changesOf(snapshot: Snapshot): string {
  const kinds = [
    ["added-records", "+", "row"],
    ["deleted-records", "−", "row"],
    ["added-position-deletes", "", "row delete"],
    ["added-data-files", "+", "file"],
    ["deleted-data-files", "−", "file"],
  ] as const;
  const total = figure(snapshot, "total-records");
  const parts = kinds.flatMap(([key, sign, noun]) => {
    const value = figure(snapshot, key);
    return value ? [sign + counted(value, noun)] : [];
  });
  return [
    ...parts,
    ...(total === null ? [] : [`${hasDeletes(snapshot) ? "at most " : ""}${count(total)} in all`]),
  ].join(" · ");
}

function Entry({
  snapshot,
  refs,
  mayAudit,
  onRestore,
}: {
  snapshot: Snapshot;
  refs: Metadata["refs"];
  mayAudit: boolean;
  onRestore: (() => void) | undefined;
}): ReactNode {
  const { links } = useTenant();
  const id = String(snapshot["snapshot-id"]);
  const {
    operation = "commit",
    "carbon.principal": writer,
    "carbon.acting-for": person,
    "carbon.operation-id": stamp,
  } = snapshot.summary ?? {};
  return (
    <li aria-current={String(refs?.main?.["snapshot-id"]) === id}>
      <div className="row wrap">
        <strong>{words(operation)}</strong>
        <span>
          by {writer ?? "a writer outside Carbon"}
          {person && ` for ${person}`}
        </span>
        {Object.entries(refs ?? {}).map(
          ([name, ref]) =>
            String(ref["snapshot-id"]) === id && (
              <Badge key={name}>{name === "main" ? name : `${ref.type} ${name}`}</Badge>
            ),
        )}
        <span className="muted push">
          <When at={Number(snapshot["timestamp-ms"])} />
        </span>
      </div>
      <div className="row wrap muted">
        <span>{changesOf(snapshot)}</span>
        <span className="row push">
          {onRestore && (
            <button className="quiet" aria-label={`Restore the snapshot ${id}`} onClick={onRestore}>
              Restore
            </button>
          )}
          {stamp && mayAudit && (
            <Link to={links.page("govern/audit", { operation_id: stamp })}>In the audit trail</Link>
          )}
          <code>{id}</code>
          <CopyButton text={id} what="the snapshot’s id" />
        </span>
      </div>
    </li>
  );
}

function Timeline({
  table,
  onRestore,
}: {
  table: Schemas["Table"];
  onRestore: (snapshot: Snapshot) => void;
}): ReactNode {
  const [limit, setLimit] = useState(pageSize);
  const mayAudit = useMay({})("AUDIT_READ");
  const mayRestore = useMay({ table: table.id })("TABLE_WRITE_DATA") && !table.restricted;
  return (
    <WithMetadata table={table}>
      {({ snapshots = [], refs }) => {
        if (table.restricted && snapshots.length === 0)
          return (
            <Empty title="No snapshot for you">
              The table has no rows that you may see, and its history is hidden.
            </Empty>
          );
        if (snapshots.length === 0)
          return <Empty title="No snapshots yet">Each write to the table makes one, stamped with who made it.</Empty>;
        const newestFirst = snapshots
          .toReversed()
          .sort((a, b) => Number(b["timestamp-ms"]) - Number(a["timestamp-ms"]));
        return (
          <>
            {table.restricted ? (
              <p className="muted">
                The table’s own history is not shown to you. This snapshot is of the projection that has your rows.
              </p>
            ) : (
              <Charts table={table} snapshots={ancestry(snapshots, table.facts.snapshot_id)} />
            )}
            <Section title={counted(snapshots.length, "snapshot")}>
              <ol className="timeline" aria-label="Snapshots">
                {newestFirst.slice(0, limit).map((each) => (
                  <Entry
                    key={each["snapshot-id"]}
                    snapshot={each}
                    refs={refs}
                    mayAudit={mayAudit}
                    onRestore={
                      mayRestore && String(each["snapshot-id"]) !== table.facts.snapshot_id
                        ? () => onRestore(each)
                        : undefined
                    }
                  />
                ))}
              </ol>
              {limit < snapshots.length && (
                <div>
                  <button onClick={() => setLimit(limit + pageSize)}>Show older</button>
                </div>
              )}
            </Section>
          </>
        );
      }}
    </WithMetadata>
  );
}

export function History({ table }: { table: Schemas["Table"] }): ReactNode {
  // Outside the list, so that a refusal stays on show when the list is read again and has lost the snapshot.
  const [restoring, setRestoring] = useState<Snapshot>();
  return (
    <>
      <Timeline table={table} onRestore={setRestoring} />
      {restoring && <Restore table={table} snapshot={restoring} onClose={() => setRestoring(undefined)} />}
    </>
  );
}
