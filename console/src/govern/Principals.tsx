import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import { api, ok, type Schemas } from "../api/client";
import { session, signInWithSecret } from "../session/session";
import { useMay, useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton, DeleteButton } from "../ui/dialogs";
import { Boxes, Choice, Field, type Form, LongField } from "../ui/forms";
import { Page, Status, Tags, When } from "../ui/parts";
import { Secret } from "../ui/Secret";
import { Empty, Loaded } from "../ui/states";
import { Memberships, saveMemberships } from "./Memberships";

type Principal = Schemas["Principal"];

const route = "/api/v1/tenants/{tenant}/principals/{name}";

function attributesIn(form: Form): Principal["attributes"] {
  try {
    return JSON.parse(form.text("attributes") || "{}") as Principal["attributes"];
  } catch {
    throw new Error('The attributes must be a JSON object, as in {"region": "EU"}.');
  }
}

function Attributes({ of = {} }: { of?: Principal["attributes"] }): ReactNode {
  return (
    <LongField
      label="Attributes"
      name="attributes"
      defaultValue={Object.keys(of).length > 0 ? JSON.stringify(of, null, 2) : ""}
      placeholder='{"region": "EU"}'
      hint="As JSON. Policies’ filters read them."
    />
  );
}

function Actions({
  principal,
  showSecret,
}: {
  principal: Principal;
  showSecret: (made: Principal) => void;
}): ReactNode {
  const { path, me } = useTenant();
  const { name } = principal;
  const params = { path: { ...path, name } };
  const rotate = async (): Promise<void> => {
    const rotated = await ok(api.POST(`${route}/rotate`, { params }));
    showSecret(rotated);
    // One's own token has just ended, and the sign-in page would take the secret off the screen.
    if (rotated.client_id === me.client_id)
      await signInWithSecret(me.client_id, rotated.client_secret ?? "", session.get().id);
  };
  const isMe = principal.client_id === me.client_id;
  const save = async (form: Form): Promise<void> => {
    const loses = (field: "roles" | "groups"): boolean =>
      principal[field].some((each) => !form.ticked(field).includes(each));
    if (isMe && !form.has("sure") && (loses("roles") || loses("groups") || form.has("state")))
      throw new Error(
        "This takes rights from yourself, and you may not be able to give them back. Tick the last box to go on.",
      );
    const attributes = attributesIn(form);
    if (JSON.stringify(attributes) !== JSON.stringify(principal.attributes))
      await ok(api.PATCH(route, { params, body: { attributes, expected_attributes: principal.attributes } }));
    await saveMemberships(path, "principalInRole", name, principal.roles, form);
    await saveMemberships(path, "principalInGroup", name, principal.groups, form);
    const disabled = form.ticked("state").length > 0;
    if (disabled !== principal.disabled) await ok(api.PATCH(route, { params, body: { disabled } }));
  };
  return (
    <>
      {!name.includes(":") && (
        <ChangeButton
          label="New secret"
          name={`New secret for ${name}`}
          look="quiet"
          title={`Give ${name} a new secret?`}
          verb="Replace the secret"
          isDangerous
          act={rotate}
        >
          <p>The old secret and its tokens stop working at once.</p>
        </ChangeButton>
      )}
      <ChangeButton label="Edit" name={`Edit ${name}`} look="quiet" title={`Edit ${name}`} verb="Save" act={save}>
        <Memberships of="roles" ticked={principal.roles} />
        <Memberships of="groups" ticked={principal.groups} />
        <Attributes of={principal.attributes} />
        <Boxes label="State" name="state" options={["disabled"]} ticked={principal.disabled ? ["disabled"] : []} />
        {isMe && <Boxes label="This is you" name="sure" options={["I may lose my own rights"]} />}
      </ChangeButton>
      <DeleteButton name={name} act={() => ok(api.DELETE(route, { params }))}>
        <p>Its grants and saved queries go with it. To keep them, disable it instead.</p>
        {isMe && (
          <p>
            <strong>This is you. You will be signed out, and cannot come back.</strong>
          </p>
        )}
      </DeleteButton>
    </>
  );
}

export function Principals(): ReactNode {
  const { reads, path } = useTenant();
  const [withSecret, showSecret] = useState<Principal>();
  const create = async (form: Form): Promise<void> => {
    const body = {
      name: form.text("name"),
      kind: form.optional("kind") as Principal["kind"] | undefined,
      roles: form.ticked("roles"),
      groups: form.ticked("groups"),
      attributes: attributesIn(form),
    };
    showSecret(await ok(api.POST("/api/v1/tenants/{tenant}/principals", { params: { path }, body })));
  };
  const actions = useMay({})("CATALOG_MANAGE_ACCESS") && (
    <ChangeButton label="New principal" look="primary" title="New principal" verb="Create" act={create}>
      <Field label="Name" name="name" required hint="For someone who signs in through a provider, as in corp:ada" />
      <Choice label="Kind" name="kind" options={["person", "service", "agent"]} />
      <Memberships of="roles" />
      <Memberships of="groups" />
      <Attributes />
    </ChangeButton>
  );
  return (
    <Page title="Principals" actions={actions}>
      <Loaded query={useQuery(reads.principals())}>
        {(all) => (
          <DataTable
            label="Principals"
            rows={all}
            keyOf={(row) => row.name}
            empty={<Empty title="No principals yet">Make one for each person and each engine.</Empty>}
            columns={[
              {
                title: "Client id",
                value: (row) => row.client_id,
                cell: (row) => (
                  <>
                    <strong>{row.client_id}</strong> {row.disabled && <Status of="disabled" />}
                  </>
                ),
              },
              { title: "Kind", kind: "nowrap", value: (row) => row.kind },
              { title: "Roles", value: (row) => row.roles.join(" "), cell: (row) => <Tags of={row.roles} /> },
              { title: "Groups", value: (row) => row.groups.join(" "), cell: (row) => <Tags of={row.groups} /> },
              {
                title: "Attributes",
                cell: (row) => (
                  <Tags of={Object.entries(row.attributes).map(([key, value]) => `${key}: ${JSON.stringify(value)}`)} />
                ),
              },
              { title: "Created", value: (row) => row.created_at, cell: (row) => <When at={row.created_at} /> },
              {
                title: "Actions",
                kind: "actions",
                cell: (row) => !row.built_in && <Actions principal={row} showSecret={showSecret} />,
              },
            ]}
          />
        )}
      </Loaded>
      {withSecret?.client_secret && (
        <Secret
          of={withSecret.name}
          parts={{ "Client id": withSecret.client_id, "Client secret": withSecret.client_secret }}
          onClose={() => showSecret(undefined)}
        />
      )}
    </Page>
  );
}
