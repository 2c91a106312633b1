import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { api, ok, type Schemas } from "../api/client";
import { read } from "../api/reads";
import { DataTable } from "../ui/DataTable";
import { ChangeButton, DeleteButton } from "../ui/dialogs";
import { Field, type Form } from "../ui/forms";
import { Page, Tags } from "../ui/parts";
import { Empty, Loaded } from "../ui/states";

type Issuer = Schemas["Issuer"];

const labels = {
  principal_claim: "Claim that names a person",
  groups_claim: "Claim with their groups",
  service_claim: "Claim that names a service",
  service_test: "Mark of a service’s token",
  tenant_claim: "Claim with their tenants",
  role_claim: "Claim with their roles",
  default_role: "Default role",
  jwks_uri: "Address of its keys",
  console_client_id: "The console’s client id",
  console_scope: "The console’s scope",
} as const;
const texts = Object.keys(labels) as (keyof typeof labels)[];

function Fields({ of }: { of?: Issuer }): ReactNode {
  return (
    <div className="stack wide">
      <Field label="URL" name="url" required defaultValue={of?.url} hint="Exactly as in its tokens’ iss" />
      <Field
        label="Audiences"
        name="audiences"
        required
        defaultValue={of?.audiences.join(", ")}
        hint="With commas between them"
      />
      <div className="pair">
        {texts.map((field) => (
          <Field key={field} label={labels[field]} name={field} defaultValue={of?.[field] ?? ""} />
        ))}
      </div>
      <p className="muted">Carbon tries it before it saves. A change ends the sessions that came through it.</p>
    </div>
  );
}

/** Of the optional fields, only those that were edited. */
function bodyOf(form: Form, before?: Issuer): { url: string; audiences: string[] } {
  const edited = texts.filter((field) => form.text(field) !== (before?.[field] ?? ""));
  return {
    url: form.text("url"),
    audiences: form.list("audiences"),
    ...Object.fromEntries(edited.map((field) => [field, form.text(field)])),
  };
}

function Actions({ issuer }: { issuer: Issuer }): ReactNode {
  const { name } = issuer;
  const params = { path: { name } };
  const save = (form: Form): Promise<unknown> =>
    ok(api.PATCH("/api/v1/issuers/{name}", { params, body: bodyOf(form, issuer) }));
  return (
    <>
      <ChangeButton label="Edit" name={`Edit ${name}`} look="quiet" title={`Edit ${name}`} verb="Save" act={save}>
        <Fields of={issuer} />
      </ChangeButton>
      <DeleteButton name={name} act={() => ok(api.DELETE("/api/v1/issuers/{name}", { params }))}>
        <p>Nobody can sign in through it from then on.</p>
      </DeleteButton>
    </>
  );
}

export function Issuers(): ReactNode {
  const create = (form: Form): Promise<unknown> =>
    ok(api.POST("/api/v1/issuers", { body: { name: form.text("name"), ...bodyOf(form) } }));
  const actions = (
    <ChangeButton label="New issuer" look="primary" title="New issuer" verb="Add" act={create}>
      <Field label="Name" name="name" required hint="It starts the names of its people and groups, as in corp:ada" />
      <Fields />
    </ChangeButton>
  );
  return (
    <Page title="Issuers" actions={actions}>
      <Loaded query={useQuery(read(["issuers"], () => ok(api.GET("/api/v1/issuers"))))}>
        {({ issuers }) => (
          <DataTable
            label="Issuers"
            rows={issuers}
            keyOf={(row) => row.name}
            empty={
              <Empty title="No issuers yet">Add your OpenID Connect provider, so that people sign in through it.</Empty>
            }
            columns={[
              { title: "Name", value: (row) => row.name, cell: (row) => <strong>{row.name}</strong> },
              { title: "URL", value: (row) => row.url },
              { title: "Audiences", cell: (row) => <Tags of={row.audiences} /> },
              { title: "Console", value: (row) => row.console_client_id ?? "Not offered" },
              { title: "Actions", kind: "actions", cell: (row) => <Actions issuer={row} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
