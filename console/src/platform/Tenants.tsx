import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { api, ok, type Schemas } from "../api/client";
import { allTenants, read } from "../api/reads";
import { Links } from "../base/links";
import { DataTable } from "../ui/DataTable";
import { ChangeButton } from "../ui/dialogs";
import { Choice, Field, type Form } from "../ui/forms";
import { Page, When } from "../ui/parts";
import { Empty, Loaded } from "../ui/states";
import { allStorage } from "./Storage";

const engines = ["duckdb", "spark"];

function NewTenantFields(): ReactNode {
  const profiles = useQuery(allStorage).data ?? [];
  return (
    <Loaded query={useQuery(read(["defaults"], () => ok(api.GET("/api/v1/settings"))))}>
      {(defaults) => (
        <>
          <Field
            label="Name"
            name="name"
            required
            autoFocus
            hint="Any text without a dot, a colon or a slash. It starts its principals’ client ids."
          />
          <Field
            label="Environment"
            name="env"
            required
            defaultValue={defaults.default_env ?? ""}
            hint="As in dev or prod. It cannot be changed later."
          />
          <Field
            label="Storage"
            name="storage"
            required
            defaultValue={defaults.default_storage ?? ""}
            suggestions={["builtin", ...profiles.map(({ name }) => name)]}
          />
          <Choice label="Engine" name="engine" defaultValue={defaults.default_engine ?? undefined} options={engines} />
        </>
      )}
    </Loaded>
  );
}

function Edit({ tenant }: { tenant: Schemas["Tenant"] }): ReactNode {
  const save = (form: Form): Promise<unknown> => {
    const body = { engine: form.text("engine"), allowed_hosts: form.list("hosts") };
    return ok(api.PATCH("/api/v1/tenants/{tenant}", { params: { path: { tenant: tenant.id } }, body }));
  };
  return (
    <ChangeButton
      label="Edit"
      name={`Edit ${tenant.name}`}
      look="quiet"
      title={`Edit ${tenant.name}`}
      verb="Save"
      act={save}
    >
      <Choice label="Engine" name="engine" defaultValue={tenant.engine} options={engines} />
      <Field
        label="Allowed hosts"
        name="hosts"
        defaultValue={tenant.allowed_hosts.join(", ")}
        hint="Those that Carbon may call for it, with commas between them"
      />
    </ChangeButton>
  );
}

async function create(form: Form): Promise<unknown> {
  // The API answers a repeated request with the tenant that is there.
  if ((await allTenants.queryFn()).some(({ name }) => name === form.text("name")))
    throw new Error(`There is a tenant ${form.text("name")} already.`);
  const body = {
    name: form.text("name"),
    env: form.optional("env"),
    storage: form.optional("storage"),
    engine: form.optional("engine"),
  };
  return ok(api.POST("/api/v1/tenants", { body }));
}

export function Tenants(): ReactNode {
  return (
    <Page
      title="Tenants"
      actions={
        <ChangeButton label="New tenant" look="primary" title="New tenant" verb="Create" act={create}>
          <NewTenantFields />
        </ChangeButton>
      }
    >
      <Loaded query={useQuery(allTenants)}>
        {(all) => (
          <DataTable
            label="Tenants"
            rows={all}
            keyOf={(row) => row.id}
            empty={
              <Empty title="No tenants yet">
                Add <Link to="/platform/storage">storage</Link>, and then make the first.
              </Empty>
            }
            columns={[
              {
                title: "Name",
                value: (row) => row.name,
                cell: (row) => <Link to={new Links(row.name).home}>{row.name}</Link>,
              },
              { title: "Environment", value: (row) => row.env },
              { title: "Storage", value: (row) => row.storage },
              { title: "Engine", value: (row) => row.engine },
              { title: "Id", value: (row) => row.id, cell: (row) => <code>{row.id}</code> },
              { title: "Created", value: (row) => row.created_at, cell: (row) => <When at={row.created_at} /> },
              { title: "Actions", kind: "actions", cell: (row) => <Edit tenant={row} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
