import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { api, ok } from "../api/client";
import { NewGrant } from "../govern/Grants";
import { useMay, useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton } from "../ui/dialogs";
import { Field, type Form } from "../ui/forms";
import { Section } from "../ui/parts";
import { Empty, Loaded } from "../ui/states";

function NewSource(): ReactNode {
  const { path } = useTenant();
  const create = (form: Form): Promise<unknown> => {
    const body = { name: form.text("name"), location: form.text("location"), storage: form.optional("storage") };
    return ok(api.POST("/api/v1/tenants/{tenant}/sources", { params: { path }, body }));
  };
  return (
    <ChangeButton label="New source" title="New source" verb="Allow" act={create}>
      <Field label="Name" name="name" required />
      <Field label="Location" name="location" required placeholder="s3://bucket/landing" />
      <Field label="Storage profile" name="storage" hint="The one that reaches it. Empty for the tenant’s" />
    </ChangeButton>
  );
}

function Actions({ name }: { name: string }): ReactNode {
  const { path, me } = useTenant();
  const remove = (): Promise<unknown> =>
    ok(api.DELETE("/api/v1/tenants/{tenant}/sources/{name}", { params: { path: { ...path, name } } }));
  return (
    <>
      {useMay({ source: name })("CATALOG_MANAGE_ACCESS") && <NewGrant on={{ source: name }} />}
      {me.manages_tenants && (
        <ChangeButton
          label="Delete"
          name={`Delete the source ${name}`}
          look="quiet"
          title={`Delete ${name}?`}
          verb="Delete"
          isDangerous
          act={remove}
        >
          <p>Its grants go with it. The files are not touched.</p>
        </ChangeButton>
      )}
    </>
  );
}

export function Sources(): ReactNode {
  const { reads, me } = useTenant();
  const empty = (
    <Empty title="No sources to show">
      A source is a prefix in a bucket from which an operator has allowed the tenant to copy files.
    </Empty>
  );
  return (
    <Section title="Sources of files" actions={me.manages_tenants && <NewSource />}>
      <Loaded query={useQuery(reads.sources())}>
        {(all) => (
          <DataTable
            label="Sources"
            rows={all}
            keyOf={(row) => row.id}
            empty={empty}
            columns={[
              { title: "Name", value: (row) => row.name },
              { title: "Location", value: (row) => row.location },
              { title: "Storage profile", value: (row) => row.storage },
              { title: "Actions", kind: "actions", cell: (row) => <Actions name={row.name} /> },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
