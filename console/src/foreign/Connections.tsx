import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link, useNavigate } from "react-router";

import { api, ok, type Schemas } from "../api/client";
import { useMay, useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton } from "../ui/dialogs";
import { Boxes, Choice, Field, type Form, LongField } from "../ui/forms";
import { KindIcon, Page, Status, When } from "../ui/parts";
import { Empty, Loaded } from "../ui/states";

type Connection = Schemas["Connection"];

export const products = { postgresql: "PostgreSQL", mysql: "MySQL or MariaDB" };

const rebuilt = "Its tables are rebuilt regularly, and keep their grants";
const inherits = "Grants on the tenant reach it, so every reader reads all of it";
const filtered = "Read tables of which row-level security hides some rows";
const asText = "Read numeric without a precision as text, with every digit";
const tlsModes = ["verify-full", "require", "prefer", "disable"];
const route = "/api/v1/tenants/{tenant}/connections/{name}";

function LoginFields({ of }: { of?: Connection }): ReactNode {
  return (
    <>
      <div className="pair">
        <Field label="User" name="user" required defaultValue={of?.user} hint="Give it nothing but SELECT" />
        <Field
          label="Password"
          name="password"
          type="password"
          autoComplete="new-password"
          hint={of && "Empty keeps the one it has"}
        />
      </div>
      <Choice
        label="TLS"
        name="tls"
        defaultValue={of?.tls ?? ""}
        options={of ? tlsModes : [["", "verify-full, or prefer for Carbon’s own machine"], ...tlsModes]}
        hint="Only verify-full proves that it is the right server"
      />
      <LongField
        label="Certificates to trust"
        name="ca"
        rows={2}
        defaultValue={of?.ca_certificate ?? ""}
        hint="In PEM, for verify-full. Empty for the system’s"
      />
      <Boxes label="Grants" name="rebuilt" options={[rebuilt]} ticked={of?.suspend_grants === false ? [rebuilt] : []} />
      <Boxes label="Access" name="inherits" options={[inherits]} ticked={of?.inherit_grants ? [inherits] : []} />
      {of?.type !== "mysql" && (
        <Boxes
          label="PostgreSQL"
          name="postgresql"
          options={[filtered, asText]}
          ticked={[...(of?.allow_row_security ? [filtered] : []), ...(of?.numeric_as_string ? [asText] : [])]}
        />
      )}
    </>
  );
}

function loginIn(form: Form, before?: Connection): Schemas["ConnectionUpdate"] & { user: string } {
  const isOpen = form.has("inherits");
  return {
    user: form.text("user"),
    password: form.exact("password") || undefined,
    tls: form.optional("tls") as Connection["tls"],
    ca_certificate: form.text("ca"),
    suspend_grants: form.ticked("rebuilt").length === 0,
    // Only if it was edited, or an old page would open what someone has closed since.
    inherit_grants: isOpen === before?.inherit_grants ? undefined : isOpen,
    allow_row_security: form.ticked("postgresql").includes(filtered),
    numeric_as_string: form.ticked("postgresql").includes(asText),
  };
}

function NewConnection(): ReactNode {
  const { path, links } = useTenant();
  const navigate = useNavigate();
  const create = async (form: Form): Promise<void> => {
    const address = {
      type: form.text("type") as Connection["type"],
      host: form.text("host"),
      port: Number(form.text("port")) || undefined,
      database: form.text("database"),
    };
    const body = { name: form.text("name"), ...address, ...loginIn(form) };
    const { name } = await ok(api.POST("/api/v1/tenants/{tenant}/connections", { params: { path }, body }));
    await navigate(links.foreign([name]));
  };
  return (
    <ChangeButton label="New connection" look="primary" title="New connection" verb="Connect" act={create}>
      <div className="pair">
        <Field label="Name" name="name" required />
        <Choice label="Type" name="type" options={Object.entries(products)} />
      </div>
      <div className="pair">
        <Field label="Host" name="host" required />
        <Field label="Port" name="port" type="number" min={1} max={65535} placeholder="The usual" />
      </div>
      <Field label="Database" name="database" required hint="The host and the database cannot be changed later" />
      <LoginFields />
    </ChangeButton>
  );
}

export function ConnectionActions({ of }: { of: Connection }): ReactNode {
  const { path, links } = useTenant();
  const navigate = useNavigate();
  const params = { path: { ...path, name: of.name } };
  const minutes = (seconds = 0): number | string => seconds / 60 || "";
  const schedule = (form: Form): Promise<unknown> => {
    const seconds = (field: string): number => Math.round(Number(form.text(field)) * 60);
    return ok(
      api.PATCH(`${route}/schedule`, {
        params,
        body: { names_seconds: seconds("names"), details_seconds: seconds("details") },
      }),
    );
  };
  const remove = async (): Promise<void> => {
    await ok(api.DELETE(route, { params }));
    await navigate(links.page("connections"));
  };
  return (
    <>
      <ChangeButton
        label="Edit"
        title={`Edit ${of.name}`}
        verb="Save"
        act={(form) => ok(api.PATCH(route, { params, body: loginIn(form, of) }))}
      >
        <LoginFields of={of} />
      </ChangeButton>
      <ChangeButton label="Schedule" title={`Refresh ${of.name} regularly`} verb="Save" act={schedule}>
        <Field
          label="Names, every so many minutes"
          name="names"
          type="number"
          min={0}
          step="any"
          defaultValue={minutes(of.schedule?.names_seconds)}
          hint="This is cheap. Empty for never"
        />
        <Field
          label="Details, every so many minutes"
          name="details"
          type="number"
          min={0}
          step="any"
          defaultValue={minutes(of.schedule?.details_seconds)}
          hint="Columns and keys, table by table"
        />
      </ChangeButton>
      <ChangeButton label="Delete" title={`Delete ${of.name}?`} verb="Delete" isDangerous act={remove}>
        <p>All grants, labels and lineage of its tables go with it, for good. The database itself is not touched.</p>
      </ChangeButton>
    </>
  );
}

export function Connections(): ReactNode {
  const { reads, links } = useTenant();
  const empty = (
    <Empty title="No connections to show">
      With one, SQL reads a PostgreSQL or MySQL database in place. Adding one needs CONNECTION_MANAGE, and a host that
      an operator has allowed.
    </Empty>
  );
  return (
    <Page title="Foreign databases" actions={useMay({})("CONNECTION_MANAGE") && <NewConnection />}>
      <Loaded query={useQuery(reads.connections())}>
        {(all) => (
          <DataTable
            label="Connections"
            rows={all}
            keyOf={(row) => row.id}
            empty={empty}
            columns={[
              {
                title: "Name",
                value: (row) => row.name,
                cell: (row) => (
                  <Link className="named" to={links.foreign([row.name])}>
                    <KindIcon kind="connection" />
                    {row.name}
                  </Link>
                ),
              },
              { title: "Type", value: (row) => products[row.type] },
              { title: "Host", value: (row) => row.host },
              { title: "Database", value: (row) => row.database },
              {
                title: "Last refresh",
                cell: ({ refresh }) =>
                  refresh && (
                    <>
                      <Status of={refresh.state} /> <When at={refresh.ended_at} />
                    </>
                  ),
              },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
