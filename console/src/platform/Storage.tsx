import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { allPages, api, ok, type Schemas } from "../api/client";
import { allTenants, read } from "../api/reads";
import { count, counted } from "../base/format";
import { DataTable } from "../ui/DataTable";
import { ChangeButton, DeleteButton } from "../ui/dialogs";
import { Boxes, Choice, Field, type Form } from "../ui/forms";
import { Page } from "../ui/parts";
import { Empty, Loaded } from "../ui/states";

export const allStorage = read(["storage"], () =>
  allPages(
    (query) => api.GET("/api/v1/storage", { params: { query } }),
    (page) => page.storage,
  ),
);

const options = { pathStyle: "Path-style addresses", machineIdentity: "The machine’s own identity, and no key" };

function keyIn(form: Form): Pick<Schemas["StorageUpdate"], "access_key_id" | "secret_access_key"> {
  return { access_key_id: form.optional("key"), secret_access_key: form.optional("secret") };
}

function KeyFields({ required }: { required?: boolean }): ReactNode {
  return (
    <div className="pair">
      <Field label="Access key id" name="key" required={required} />
      <Field label="Secret access key" name="secret" type="password" autoComplete="new-password" required={required} />
    </div>
  );
}

function create(form: Form): Promise<unknown> {
  const body = {
    name: form.text("name"),
    type: form.text("type") as Schemas["Storage"]["type"],
    bucket: form.text("bucket"),
    endpoint: form.optional("endpoint"),
    region: form.optional("region"),
    role_arn: form.optional("role"),
    path_style: form.ticked("options").includes(options.pathStyle) || undefined,
    machine_identity: form.ticked("options").includes(options.machineIdentity) || undefined,
    ...keyIn(form),
  };
  return ok(api.POST("/api/v1/storage", { body }));
}

function Actions({ profile: { name, machine_identity } }: { profile: Schemas["Storage"] }): ReactNode {
  const params = { path: { name } };
  return (
    <>
      {!machine_identity && (
        <ChangeButton
          label="New key"
          name={`New key for ${name}`}
          look="quiet"
          title={`Give ${name} a new key`}
          verb="Save"
          act={(form) => ok(api.PATCH("/api/v1/storage/{name}", { params, body: keyIn(form) }))}
        >
          <KeyFields required />
        </ChangeButton>
      )}
      <DeleteButton name={name} act={() => ok(api.DELETE("/api/v1/storage/{name}", { params }))}>
        <p>Carbon forgets the bucket and its key, and deletes no file. It refuses while a tenant uses it.</p>
      </DeleteButton>
    </>
  );
}

export function Storage(): ReactNode {
  const tenants = useQuery(allTenants).data ?? [];
  const users = (name: string): number => tenants.filter(({ storage }) => storage === name).length;
  const actions = (
    <ChangeButton label="Add storage" look="primary" title="Add storage" verb="Add" act={create}>
      <div className="pair">
        <Field label="Name" name="name" required />
        <Choice
          label="Type"
          name="type"
          options={[
            ["s3", "S3"],
            ["r2", "R2"],
          ]}
        />
      </div>
      <div className="pair">
        <Field label="Bucket" name="bucket" required />
        <Field label="Region" name="region" />
      </div>
      <Field label="Endpoint" name="endpoint" hint="Empty for AWS" />
      <Field label="Role ARN" name="role" hint="On S3, the role that Carbon assumes to make each table’s keys" />
      <KeyFields />
      <Boxes label="Use" name="options" options={Object.values(options)} />
    </ChangeButton>
  );
  return (
    <Page title="Storage" actions={actions}>
      {users("builtin") > 0 && (
        <p className="muted">
          The built-in store, in the server’s data folder, has {counted(users("builtin"), "tenant")}.
        </p>
      )}
      <Loaded query={useQuery(allStorage)}>
        {(all) => (
          <DataTable
            label="Storage"
            rows={all}
            keyOf={(row) => row.name}
            empty={<Empty title="No buckets yet">For production, add one on S3 or R2.</Empty>}
            columns={[
              { title: "Name", value: (row) => row.name, cell: (row) => <strong>{row.name}</strong> },
              { title: "Type", value: (row) => row.type.toUpperCase() },
              { title: "Bucket", value: (row) => row.bucket },
              { title: "Where", value: (row) => row.endpoint ?? `AWS, ${row.region}` },
              { title: "Key", value: (row) => row.access_key_id ?? "The machine’s identity" },
              {
                title: "Tenants",
                kind: "number",
                value: (row) => users(row.name),
                cell: (row) => count(users(row.name)),
              },
              { title: "Actions", kind: "actions", cell: (row) => <Actions profile={row} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
