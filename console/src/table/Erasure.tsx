import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";

import { refresh } from "../api/changes";
import { api, ok, type Schemas } from "../api/client";
import { count, counted, words } from "../base/format";
import { dotted, pathOf } from "../base/names";
import { useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton } from "../ui/dialogs";
import { LongField, onSubmit } from "../ui/forms";
import { Figures, Section } from "../ui/parts";
import { Failure, Loaded, Loading, Notice } from "../ui/states";

type Erasure = Schemas["Erasure"];

function Report({ erasure }: { erasure: Erasure }): ReactNode {
  const title = (noun: string, verb: string, done: string): string =>
    erasure.dry_run ? `${noun} to ${verb}` : `${noun} ${done}`;
  return (
    <>
      <Notice>
        {erasure.dry_run
          ? `A dry run, which has changed nothing: it would erase ${counted(erasure.rows, "row")}.`
          : `Erased ${counted(erasure.rows, "row")}.`}{" "}
        That counts deleted rows too, and copies in earlier snapshots.
      </Notice>
      <Figures
        items={[
          [title("Files", "rewrite", "rewritten"), count(erasure.files_rewritten)],
          [title("Files", "delete", "deleted"), count(erasure.files_deleted)],
          [title("Snapshots", "expire", "expired"), count(erasure.snapshots_expired)],
          [title("Projections", "delete", "deleted"), count(erasure.projections_deleted)],
          [title("Results", "delete", "deleted"), count(erasure.results_deleted)],
          [title("Statements", "redact", "redacted"), count(erasure.statements_redacted)],
        ]}
      />
      <DataTable
        label="Not reached"
        rows={erasure.not_reached}
        keyOf={({ kind, name }) => `${kind} ${name ?? ""}`}
        isLog
        columns={[
          { title: "Not reached", kind: "nowrap", cell: ({ kind, name }) => `${words(kind)} ${name ?? ""}` },
          { title: "Advice", cell: ({ advice }) => advice },
        ]}
      />
    </>
  );
}

function Outcome({ erasure, isApplied }: { erasure: Erasure; isApplied: boolean }): ReactNode {
  if (erasure.ended_at === null) return <Loading what={isApplied ? "Erasing" : "Counting the rows"} />;
  if (erasure.state === "succeeded") return <Report erasure={erasure} />;
  return (
    <Notice tone="bad">
      <p className="message">{erasure.error ?? words(erasure.state)}</p>
      <p>{isApplied ? "It may have been done in part. Erase again to finish it." : "Nothing was changed."}</p>
    </Notice>
  );
}

/** A condition often names a person, so it is kept in memory only: in no address, storage, query key or form history. */
export function EraseRows({ table }: { table: Schemas["Table"] }): ReactNode {
  const { reads, path } = useTenant();
  const client = useQueryClient();
  const [typed, setTyped] = useState("");
  const [started, setStarted] = useState<{ id: string; where: string; apply: boolean }>();
  const start = async (where: string, apply: boolean): Promise<void> => {
    const request = { params: { path: { ...path, id: table.id } }, body: { where, apply } };
    const { id } = await ok(api.POST("/api/v1/tenants/{tenant}/tables/{id}/erase", request));
    setStarted({ id, where, apply });
  };
  const mutationKey = ["erasure", table.id];
  const preview = useMutation({ mutationKey, mutationFn: (where: string) => start(where, false), gcTime: 0 });
  const id = started?.id ?? "";
  const erasure = useQuery({
    ...reads.of(["erasure", id], () =>
      ok(api.GET("/api/v1/tenants/{tenant}/erasures/{id}", { params: { path: { ...path, id } } })),
    ),
    enabled: started !== undefined,
    staleTime: Infinity,
    meta: { fixed: true },
    refetchInterval: ({ state }) => state.data?.ended_at === null && (state.error ? 10_000 : 500),
  });
  const hasEnded = Boolean(erasure.data?.ended_at);
  const hasChangedTable = hasEnded && started?.apply;
  useEffect(() => {
    if (hasChangedTable) void refresh(client);
  }, [client, hasChangedTable]);

  const isBusy = preview.isPending || (started !== undefined && !hasEnded && !erasure.isError);
  // A dry run says nothing about a condition that has been edited since.
  const shown = started?.apply || started?.where === typed ? started : undefined;
  const dryRun = (): void => {
    if (isBusy || client.isMutating({ mutationKey }) > 0) return;
    setStarted(undefined);
    preview.mutate(typed);
  };
  return (
    <Section title="Erase rows">
      <form className="stack" onSubmit={onSubmit(dryRun)}>
        <LongField
          label="Condition"
          hint="In DuckDB’s SQL, as in customer_id = 7. Unlike DELETE, an erasure takes the rows out of the stored files and the history."
          className="sql"
          rows={2}
          required
          autoComplete="off"
          spellCheck={false}
          readOnly={isBusy}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <div>
          <button aria-disabled={isBusy}>Preview the erasure</button>
        </div>
      </form>
      {preview.error && <Failure error={preview.error} />}
      {shown && <Loaded query={erasure}>{(found) => <Outcome erasure={found} isApplied={shown.apply} />}</Loaded>}
      {shown && !shown.apply && erasure.data?.state === "succeeded" && (
        <div>
          <ChangeButton
            label="Erase these rows"
            title={`Erase rows of ${dotted(pathOf(table))}?`}
            verb="Erase"
            isDangerous
            act={() => start(shown.where, true)}
          >
            <p>It erases every row that matches this condition. The dry run found {count(erasure.data.rows)}.</p>
            <pre>{shown.where}</pre>
            <p>
              The table’s whole history is expired too, even if no row matches: only the newest snapshot of each branch
              and those with a tag stay. This cannot be undone.
            </p>
          </ChangeButton>
        </div>
      )}
    </Section>
  );
}
