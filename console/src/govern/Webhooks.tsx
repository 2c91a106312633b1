import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import { api, ok, type Schemas } from "../api/client";
import { count } from "../base/format";
import { useMay, useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton, DeleteButton } from "../ui/dialogs";
import { Boxes, Field, type Form } from "../ui/forms";
import { Page, Status, Tags, When } from "../ui/parts";
import { Secret } from "../ui/Secret";
import { Empty, Loaded } from "../ui/states";

type Webhook = Schemas["Webhook"];

const route = "/api/v1/tenants/{tenant}/webhooks";

function Fields({ of }: { of?: Webhook }): ReactNode {
  return (
    <>
      <Field
        label="URL"
        name="url"
        required={!of}
        placeholder={of?.url}
        hint="An operator must have allowed its host"
      />
      <Field
        label="Types"
        name="types"
        defaultValue={of?.types.join(", ")}
        hint="As in alert., check.failed. Empty for all."
      />
      <Field
        label="Send again from entry"
        name="after"
        type="number"
        min={0}
        hint="Of the ledger. Empty to go on from here."
      />
    </>
  );
}

export function Webhooks(): ReactNode {
  const { reads, path } = useTenant();
  const [withSecret, showSecret] = useState<Webhook>();
  const read = reads.of(["webhooks"], async () => (await ok(api.GET(route, { params: { path } }))).webhooks);
  const fieldsIn = (form: Form): { types: string[]; after?: number } => ({
    types: form.list("types"),
    after: form.number("after"),
  });
  const create = async (form: Form): Promise<void> =>
    showSecret(
      await ok(
        api.POST(route, {
          params: { path },
          body: { name: form.text("name"), url: form.text("url"), ...fieldsIn(form) },
        }),
      ),
    );
  const actionsOf = (webhook: Webhook): ReactNode => {
    const params = { path: { ...path, name: webhook.name } };
    const save = async (form: Form): Promise<void> => {
      const body = {
        url: form.optional("url"),
        ...fieldsIn(form),
        paused: form.has("paused"),
        rotate_secret: form.has("rotate"),
      };
      showSecret(await ok(api.PATCH(`${route}/{name}`, { params, body })));
    };
    return (
      <>
        <ChangeButton
          label="Edit"
          name={`Edit ${webhook.name}`}
          look="quiet"
          title={`Edit ${webhook.name}`}
          verb="Save"
          act={save}
        >
          <Fields of={webhook} />
          <Boxes label="State" name="paused" options={["paused"]} ticked={webhook.paused ? ["paused"] : []} />
          <Boxes label="Secret" name="rotate" options={["make a new one"]} />
          <p className="muted">You become its owner.</p>
        </ChangeButton>
        <DeleteButton name={webhook.name} act={() => ok(api.DELETE(`${route}/{name}`, { params }))} />
      </>
    );
  };
  const actions = useMay({})("AUDIT_READ") && (
    <ChangeButton label="New webhook" look="primary" title="New webhook" verb="Create" act={create}>
      <Field label="Name" name="name" required />
      <Fields />
    </ChangeButton>
  );
  return (
    <Page title="Webhooks" actions={actions}>
      <Loaded query={useQuery({ ...read, refetchInterval: 5000 })}>
        {(all) => (
          <DataTable
            label="Webhooks"
            rows={all}
            keyOf={(row) => row.name}
            empty={<Empty title="No webhooks yet">Each is sent the ledger’s entries, signed and in order.</Empty>}
            columns={[
              { title: "Name", value: (row) => row.name, cell: (row) => <strong>{row.name}</strong> },
              { title: "URL", value: (row) => row.url },
              { title: "Types", cell: (row) => (row.types.length > 0 ? <Tags of={row.types} /> : "All") },
              {
                title: "State",
                cell: (row) => (
                  <>
                    <Status of={row.paused ? "paused" : row.error ? "failing" : "following"} />
                    <p className="muted message">{row.error}</p>
                  </>
                ),
              },
              { title: "Behind", kind: "number", value: (row) => row.behind, cell: (row) => count(row.behind) },
              { title: "Last delivery", cell: (row) => <When at={row.last_delivery_at} /> },
              { title: "Actions", kind: "actions", cell: actionsOf },
            ]}
          />
        )}
      </Loaded>
      {withSecret?.secret && (
        <Secret of={withSecret.name} parts={{ Secret: withSecret.secret }} onClose={() => showSecret(undefined)} />
      )}
    </Page>
  );
}
