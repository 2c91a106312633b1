import type { ReactNode } from "react";
import { Link, useSearchParams } from "react-router";

import { api, ok, type Schemas } from "../api/client";
import { count } from "../base/format";
import { useTenant } from "../shell/tenant";
import { type Column, DataTable } from "../ui/DataTable";
import { Choice, Field, type Form, onSubmit } from "../ui/forms";
import { Pages } from "../ui/Pages";
import { Page, Status, Tabs, When } from "../ui/parts";
import { Empty } from "../ui/states";
import { holderText, objectText } from "./privileges";

type Entry = Schemas["AuditEntry"];
type AccessEvent = Schemas["AuditEvent"];
type Filters = Partial<Record<(typeof filterNames)[number], string>>;

const filterNames = ["principal", "what", "object", "operation_id", "outcome", "since", "until"] as const;

const whenAndWho: Column<Entry | AccessEvent>[] = [
  { title: "When", cell: (row) => <When at={row.time} /> },
  { title: "Who", value: (row) => row.principal + (row.acting_for ? ` for ${row.acting_for}` : "") },
];

const kindsOfChange = [
  ["", "any"],
  ["table.created,table.registered,view.created,namespace.created", "Created"],
  ["table.committed,view.committed", "Wrote or altered"],
  ["table.renamed,view.renamed", "Renamed"],
  ["table.dropped,table.unregistered,table.purge-requested,view.dropped,namespace.dropped,document.dropped", "Dropped"],
  ["grant.", "Grants"],
  ["principal.,group.,role.", "Principals and members"],
  ["policy.", "Policies"],
  ["document.", "Documents"],
  ["check.,alert.", "Checks and alerts"],
] as const;

const readsOfRows = "table.scan,foreign-table.scan,table.plan,key.";
const kindsOfRead = [
  ["", "Rows and sign-ins, or any refusal"],
  [readsOfRows, "Read the rows"],
  ["token.", "Signed in"],
  ["document.get,document.run", "Opened a document"],
  ["all", "any"],
] as const;

/** The days are the browser's, as the times that are shown. Look-ups of names, such as the console's own, are left out at first. */
function queryOf(
  { what, since, until, ...filters }: Filters,
  after: number | undefined,
): Omit<Filters, "outcome"> & { after?: number; order: "desc"; limit: number } {
  const moment = (day: string | undefined, time: string): string | undefined =>
    day && (new Date(`${day}T${time}`).toJSON() || day);
  return {
    ...filters,
    what: what === "all" ? undefined : what,
    since: moment(since, "00:00:00.000"),
    until: moment(until, "23:59:59.999"),
    after,
    order: "desc",
    limit: 100,
  };
}

function Nothing({ hasMore }: { hasMore: boolean }): ReactNode {
  return hasMore ? (
    <Empty title="Nothing among the newest">Look at older ones, or take a filter away.</Empty>
  ) : (
    <Empty title="Nothing matches">
      Take a filter away, or widen the dates. An object is a whole name that it has or once had, or an id.
    </Empty>
  );
}

function ObjectLink({ of, text }: { of: Entry | AccessEvent; text?: string }): ReactNode {
  const { links } = useTenant();
  const { object_id: id, object_kind: kind } = of;
  const name = text ?? of.object_name ?? id;
  if (id === null || !["table", "view", "foreign", "document"].includes(kind ?? "") || !id.startsWith("ds_"))
    return name;
  return <Link to={kind === "document" ? links.document(id) : links.table(id)}>{name}</Link>;
}

function nameIn(entry: Entry): string | undefined {
  const { on, principal, group } = entry.detail as { on?: Schemas["On"]; principal?: string; group?: string };
  if (on && "privilege" in entry.detail) {
    const grant = entry.detail as Schemas["Grant"];
    return `${on.document ? (entry.object_name ?? "") : objectText(on)}: ${grant.privilege} for ${holderText(grant)}`;
  }
  if (on) return objectText(on);
  if (entry.type.startsWith("policy.")) {
    const { policy } = entry.detail as { policy: Pick<Schemas["Policy"], "id" | "name"> };
    return `The policy ${policy.name ?? policy.id}`;
  }
  return entry.type.includes(".member-")
    ? `${entry.object_id ?? ""}: ${principal ?? `group ${group ?? ""}`}`
    : undefined;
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

function Changes({ filters }: { filters: Filters }): ReactNode {
  const { path } = useTenant();
  const read = async (after: number | undefined): Promise<{ items: Entry[]; next: number | null }> => {
    const { what, ...query } = queryOf(filters, after);
    const { entries, next } = await ok(
      api.GET("/api/v1/tenants/{tenant}/ledger", { params: { path, query: { ...query, type: what, names: true } } }),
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
                    <ObjectLink of={row} text={nameIn(row)} />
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

function Reads({ filters }: { filters: Filters }): ReactNode {
  const { path } = useTenant();
  const read = async (after: number | undefined): Promise<{ items: AccessEvent[]; next: number | null }> => {
    const usual = filters.outcome === "denied" || filters.operation_id ? undefined : `${readsOfRows},token.`;
    const { what, ...rest } = queryOf({ ...filters, what: filters.what ?? usual }, after);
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
            { title: "Object", cell: (row) => <ObjectLink of={row} /> },
            {
              title: "Outcome",
              cell: (row) => (
                <>
                  <Status of={row.outcome} />{" "}
                  {row.missing_privilege && <span className="muted">lacked {row.missing_privilege}</span>}
                  {row.reason && <p className="muted">{row.reason}</p>}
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
  const { links } = useTenant();
  const [asked, ask] = useSearchParams();
  const log = asked.get("log") === "access" ? "access" : undefined;
  const filters: Filters = Object.fromEntries(filterNames.map((name) => [name, asked.get(name) ?? undefined]));
  const apply = (form: Form): void => {
    const typed = Object.fromEntries(filterNames.map((name) => [name, form.text(name)]));
    ask(Object.entries({ ...typed, log }).filter((pair): pair is [string, string] => Boolean(pair[1])));
  };
  const kept = { ...filters, what: undefined, outcome: undefined };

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
        <Choice
          key={`w${log ?? ""}${filters.what ?? ""}`}
          label="What"
          name="what"
          defaultValue={filters.what}
          options={log ? kindsOfRead : kindsOfChange}
        />
        <Field
          key={`o${filters.object ?? ""}`}
          label="Object"
          name="object"
          placeholder="Name or id"
          defaultValue={filters.object}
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
        <Field key={`s${filters.since ?? ""}`} label="From" name="since" type="date" defaultValue={filters.since} />
        <Field key={`u${filters.until ?? ""}`} label="To" name="until" type="date" defaultValue={filters.until} />
        <button>Filter</button>
        {Object.values(filters).some(Boolean) && (
          <Link className="button quiet" to={links.page("govern/audit", { log })}>
            Clear
          </Link>
        )}
      </form>
      {log ? <Reads filters={filters} /> : <Changes filters={filters} />}
    </Page>
  );
}
