import { useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";

import { refresh, useChange } from "../api/changes";
import { api, ok, type Schemas } from "../api/client";
import { duration, unknown, words } from "../base/format";
import { dotted, pathOf } from "../base/names";
import { useMay, useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { Pages } from "../ui/Pages";
import { Section, Status, When } from "../ui/parts";
import { Empty, Failure, Loaded, Loading, Notice } from "../ui/states";
import { DeleteCheck, NewCheck } from "./checks";

type Table = Schemas["Table"];

function ruleOf(check: Schemas["Check"]): string {
  return [
    words(check.kind),
    check.columns.map((column) => column ?? "a dropped column").join(", "),
    check.min !== null && `from ${check.min}`,
    check.max !== null && `to ${check.max}`,
    check.values.length > 0 && `in ${check.values.join(", ")}`,
    check.references && `in ${dotted(pathOf(check.references))}`,
    check.max_age_seconds !== null && `within ${duration(check.max_age_seconds * 1000)}`,
    check.predicate,
    check.on_failure === "block" && "(blocks a refresh)",
    check.on_failure === "set_aside" && "(sets rows aside)",
  ]
    .filter(Boolean)
    .join(" ");
}

function Finding({ verdict }: { verdict: Schemas["Verdict"] | null }): ReactNode {
  return verdict ? (
    <>
      {verdict.message}
      {verdict.cause && <p className="muted message">{verdict.cause}</p>}
    </>
  ) : (
    unknown
  );
}

function Standing({ tier }: { tier: Schemas["Standing"] | null }): ReactNode {
  if (!tier) return <Notice>It claims no tier. A tier is set with its description.</Notice>;
  if (tier.verified)
    return (
      <Notice>It is verified as {tier.claim}: as it is now, it has passed each check that the tier requires.</Notice>
    );
  return (
    <Notice tone="warn">
      <p>It claims to be {tier.claim}, which is not verified:</p>
      <ul className="lines">
        {tier.gaps.map((gap, at) => (
          <li key={at}>
            {gap.check && <strong>{gap.check}: </strong>}
            {gap.message}
          </li>
        ))}
      </ul>
    </Notice>
  );
}

function Verdicts({ table }: { table: Table }): ReactNode {
  const { path } = useTenant();
  const read = async (after: string | undefined): Promise<{ items: Schemas["Verdict"][]; next: string | null }> => {
    const params = { path: { ...path, id: table.id }, query: { after, limit: 20 } };
    const { verdicts, next } = await ok(api.GET("/api/v1/tenants/{tenant}/tables/{id}/verdicts", { params }));
    return { items: verdicts, next };
  };
  return (
    <Pages queryKey={["verdicts", table.id]} read={read}>
      {(verdicts) =>
        verdicts.length > 0 && (
          <Section title="All verdicts">
            <DataTable
              label="Verdicts"
              rows={verdicts}
              keyOf={(row) => row.time + row.check}
              isLog
              columns={[
                { title: "When", cell: (row) => <When at={row.time} /> },
                { title: "Check", value: (row) => row.check },
                { title: "Verdict", cell: (row) => <Status of={row.outcome} /> },
                { title: "Finding", cell: (row) => <Finding verdict={row} /> },
                { title: "Snapshot", kind: "nowrap", cell: (row) => <code>{row.snapshot_id ?? unknown}</code> },
              ]}
            />
          </Section>
        )
      }
    </Pages>
  );
}

export function Quality({ table }: { table: Table }): ReactNode {
  const { reads, path } = useTenant();
  const client = useQueryClient();
  const mayRun = useMay({ table: table.id })("TABLE_WRITE_PROPERTIES");
  const params = { path: { ...path, id: table.id } };
  const quality = useQuery({
    ...reads.of(["quality", table.id], () => ok(api.GET("/api/v1/tenants/{tenant}/tables/{id}/quality", { params }))),
    refetchInterval: ({ state }) => (state.data?.running ? 1000 : false),
  });
  const run = useChange(() => ok(api.POST("/api/v1/tenants/{tenant}/tables/{id}/quality/run", { params })));
  const isRunning = quality.data?.running;
  // The end of a run changes the tier at the top of the page, and the verdicts below.
  useEffect(() => (isRunning ? () => void refresh(client) : undefined), [isRunning, client]);
  const empty = <Empty title="No checks yet">A check runs after each commit.</Empty>;
  return (
    <Loaded query={quality}>
      {({ tier, checks, running }) => (
        <>
          <Standing tier={tier} />
          <Section
            title="Checks"
            actions={
              <>
                {running && <Loading what="Checking" />}
                {mayRun && <NewCheck table={table} />}
                {mayRun && checks.length > 0 && <button onClick={() => run.send()}>Run the checks</button>}
              </>
            }
          >
            {run.error && <Failure error={run.error} />}
            <DataTable
              label="Checks"
              rows={checks}
              keyOf={(row) => row.name}
              empty={empty}
              columns={[
                { title: "Check", value: (row) => row.name, cell: (row) => <strong>{row.name}</strong> },
                { title: "Rule", value: ruleOf },
                { title: "Needed for", value: (row) => row.tier ?? "no tier" },
                { title: "State", value: (row) => row.state, cell: (row) => <Status of={row.state} /> },
                { title: "Last finding", cell: (row) => <Finding verdict={row.verdict} /> },
                {
                  title: "Actions",
                  kind: "actions",
                  cell: (row) => mayRun && <DeleteCheck table={table} name={row.name} />,
                },
              ]}
            />
          </Section>
          <Verdicts table={table} />
        </>
      )}
    </Loaded>
  );
}
