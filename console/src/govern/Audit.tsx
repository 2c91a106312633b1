import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link, useSearchParams } from "react-router";

import { api, ok, type Schemas } from "../api/client";
import { count } from "../base/format";
import { dotted, type Named, pathOf } from "../base/names";
import { useTenant } from "../shell/tenant";
import { type Column, DataTable } from "../ui/DataTable";
import { Choice, Field, type Form, onSubmit } from "../ui/forms";
import { Pages } from "../ui/Pages";
import { Page, Status, Tabs, When } from "../ui/parts";
import { Empty } from "../ui/states";
import { holderText, objectText } from "./privileges";

type Entry = Schemas["LedgerEntry"];
type AccessEvent = Schemas["AccessEvent"];
type Filters = Partial<Record<(typeof filterNames)[number], string>>;

const filterNames = ["principal", "what", "object_id", "operation_id", "outcome", "since", "until"] as const;

const whenAndWho: Column<Entry | AccessEvent>[] = [
  { title: "When", cell: (row) => <When at={row.time} /> },
  { title: "Who", value: (row) => row.principal + (row.acting_for ? ` for ${row.acting_for}` : "") },
];

/** A word without a dot stands for all of its kind: `table` finds `table.dropped`. */
function queryOf(
  { what, ...filters }: Filters,
  after: number | undefined,
): Omit<Filters, "outcome"> & { after?: number; order: "desc"; limit: number } {
  return { ...filters, what: what && !what.includes(".") ? `${what}.` : what, after, order: "desc", limit: 100 };
}

function Nothing({ hasMore }: { hasMore: boolean }): ReactNode {
  return hasMore ? (
    <Empty title="Nothing among the newest">Look at older ones, or take a filter away.</Empty>
  ) : (
    <Empty title="Nothing matches">
      Take a filter away, or widen the dates. An object is a table’s whole name or an id, and “What” is as in table, or
      table.load.
    </Empty>
  );
}

function ObjectLink({ id, name }: { id: string | null; name: string | undefined }): ReactNode {
  const { links } = useTenant();
  return id?.startsWith("ds_") ? <Link to={links.table(id)}>{name ?? id}</Link> : (name ?? id);
}

function nameIn(entry: Entry): string | undefined {
  const { on, namespace, name } = entry.detail as Partial<Named & { on: Schemas["On"] }>;
  if (on && "privilege" in entry.detail) {
    const grant = entry.detail as Schemas["Grant"];
    return `${objectText(on)}: ${grant.privilege} for ${holderText(grant)}`;
  }
  if (on) return objectText(on);
  if (entry.type.startsWith("policy.")) {
    const { policy } = entry.detail as { policy: Pick<Schemas["Policy"], "id" | "name"> };
    return `The policy ${policy.name ?? policy.id}`;
  }
  return namespace && dotted(name === undefined ? namespace : [...namespace, name]);
}

function Protection({ entry }: { entry: Entry }): ReactNode {
  const { policies, tags, shut } = entry.detail as {
    policies: string[];
    tags: { column: string; tag: string }[];
    shut: boolean;
  };
  const came = [
    ...(policies.length > 0 ? [policies.length === 1 ? "a policy" : `${count(policies.length)} policies`] : []),
    ...tags.map(({ column, tag }) => `the tag ${tag} on ${column}`),
  ];
  return (
    <p className="muted">
      Its data brought {came.join(", ")}.{shut && " That shut the table, for an access manager to open."}
    </p>
  );
}

function WhatWasRead({ event: { restricted, policies = [], columns } }: { event: AccessEvent }): ReactNode {
  return (
    <>
      {restricted && (
        <p>
          <Status of="restricted" /> by {policies.join(", ")}
        </p>
      )}
      {columns && (
        <p className="muted">{columns.length > 0 ? `Columns: ${columns.join(", ")}` : "No column’s values"}</p>
      )}
    </>
  );
}

function Changes({ filters, names }: { filters: Filters; names: Map<string, string> }): ReactNode {
  const { path } = useTenant();
  const read = async (after: number | undefined): Promise<{ items: Entry[]; next: number | null }> => {
    const { what, ...query } = queryOf(filters, after);
    const { entries, next } = await ok(
      api.GET("/api/v1/tenants/{tenant}/ledger", { params: { path, query: { ...query, type: what } } }),
    );
    return { items: entries, next };
  };
  const detail = ({ seq, channel, operation_id, snapshot_id, detail: rest }: Entry): ReactNode => (
    <details>
      <summary>Entry {count(seq)}</summary>
      <pre>{JSON.stringify({ channel, operation_id, snapshot_id, ...rest }, null, 2)}</pre>
    </details>
  );
  return (
    <Pages queryKey={["ledger", filters]} read={read}>
      {(entries, hasMore) => (
        <DataTable<Entry>
          label="Changes"
          rows={entries}
          keyOf={(row) => row.seq}
          isLog
          empty={<Nothing hasMore={hasMore} />}
          columns={[
            ...whenAndWho,
            { title: "What", kind: "nowrap", cell: (row) => <code>{row.type}</code> },
            {
              title: "Object",
              cell: (row) =>
                (row.detail.on as Schemas["On"] | undefined)?.connection === undefined ? (
                  <>
                    <ObjectLink id={row.object_id} name={nameIn(row) ?? names.get(row.object_id ?? "")} />
                    {row.type === "table.protection-derived" && <Protection entry={row} />}
                  </>
                ) : (
                  nameIn(row)
                ),
            },
            { title: "Detail", cell: detail },
          ]}
        />
      )}
    </Pages>
  );
}

function Reads({ filters, names }: { filters: Filters; names: Map<string, string> }): ReactNode {
  const { path } = useTenant();
  const read = async (after: number | undefined): Promise<{ items: AccessEvent[]; next: number | null }> => {
    const { what, ...rest } = queryOf(filters, after);
    const query = { ...rest, action: what, outcome: filters.outcome as AccessEvent["outcome"] | undefined };
    const { events, next } = await ok(api.GET("/api/v1/tenants/{tenant}/access-events", { params: { path, query } }));
    return { items: events, next };
  };
  return (
    <Pages queryKey={["access-events", filters]} read={read}>
      {(events, hasMore) => (
        <DataTable<AccessEvent>
          label="Reads and refusals"
          rows={events}
          keyOf={(row) => row.seq}
          isLog
          empty={<Nothing hasMore={hasMore} />}
          columns={[
            ...whenAndWho,
            { title: "What", kind: "nowrap", cell: (row) => <code>{row.action}</code> },
            { title: "Object", cell: (row) => <ObjectLink id={row.object_id} name={names.get(row.object_id ?? "")} /> },
            {
              title: "Outcome",
              cell: (row) => (
                <>
                  <Status of={row.outcome} />{" "}
                  {row.missing_privilege && <span className="muted">lacked {row.missing_privilege}</span>}
                </>
              ),
            },
            { title: "Detail", cell: (row) => <WhatWasRead event={row} /> },
            { title: "Times", kind: "number", value: (row) => count(row.count) },
          ]}
        />
      )}
    </Pages>
  );
}

export function Audit(): ReactNode {
  const { links, reads } = useTenant();
  const [asked, ask] = useSearchParams();
  const log = asked.get("log") === "access" ? "access" : undefined;
  const filters: Filters = Object.fromEntries(filterNames.map((name) => [name, asked.get(name) ?? undefined]));
  const tables = useQuery({ ...reads.tables({}), staleTime: 60_000 }).data ?? [];
  const dropped = useQuery(reads.tables({ trash: true })).data ?? [];
  const names = new Map([...tables, ...dropped].map((table) => [table.id, dotted(pathOf(table))]));
  const apply = (form: Form): void => {
    const typed = Object.fromEntries(filterNames.map((name) => [name, form.text(name)]));
    const object_id = [...names].find(([, name]) => name === typed.object_id)?.[0] ?? typed.object_id;
    ask(Object.entries({ ...typed, object_id, log }).filter((pair): pair is [string, string] => Boolean(pair[1])));
  };
  const kept = { ...filters, what: undefined, outcome: undefined };
  const objectName = names.get(filters.object_id ?? "") ?? filters.object_id;
  return (
    <Page title="Audit trail">
      <Tabs
        label="Log"
        tabs={[
          { text: "Changes", to: links.page("govern/audit", kept), isCurrent: !log },
          {
            text: "Reads and refusals",
            to: links.page("govern/audit", { ...kept, log: "access" }),
            isCurrent: log === "access",
          },
        ]}
      />
      <form className="filters" aria-label="Filters" onSubmit={onSubmit(apply)}>
        <Field
          key={`p${filters.principal ?? ""}`}
          label="Who"
          name="principal"
          placeholder="Client id"
          defaultValue={filters.principal}
        />
        <Field
          key={`w${filters.what ?? ""}`}
          label="What"
          name="what"
          placeholder={log ? "table.load" : "grant"}
          defaultValue={filters.what}
        />
        <Field
          key={`o${objectName ?? ""}`}
          label="Object"
          name="object_id"
          placeholder="Table or id"
          defaultValue={objectName}
          suggestions={[...names.values()]}
        />
        <Field
          key={`i${filters.operation_id ?? ""}`}
          label="Operation"
          name="operation_id"
          placeholder="Id"
          defaultValue={filters.operation_id}
        />
        {log && (
          <Choice
            key={`c${filters.outcome ?? ""}`}
            label="Outcome"
            name="outcome"
            defaultValue={filters.outcome}
            options={[["", "any"], "allowed", "denied"]}
          />
        )}
        <Field
          key={`s${filters.since ?? ""}`}
          label="From (UTC)"
          name="since"
          type="date"
          defaultValue={filters.since}
        />
        <Field key={`u${filters.until ?? ""}`} label="To (UTC)" name="until" type="date" defaultValue={filters.until} />
        <button>Filter</button>
        {Object.values(filters).some(Boolean) && (
          <Link className="button quiet" to={links.page("govern/audit", { log })}>
            Clear
          </Link>
        )}
      </form>
      {log ? <Reads filters={filters} names={names} /> : <Changes filters={filters} names={names} />}
    </Page>
  );
}
