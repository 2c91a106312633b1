import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { api, ok } from "../api/client";
import { duration } from "../base/format";
import { useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton, DeleteButton } from "../ui/dialogs";
import { Field, type Form, LongField } from "../ui/forms";
import { Page, Status, When } from "../ui/parts";
import { Empty, Loaded } from "../ui/states";

const route = "/api/v1/tenants/{tenant}/alerts";

export function Alerts(): ReactNode {
  const { reads, path } = useTenant();
  const read = reads.of(["alerts"], () => ok(api.GET(route, { params: { path } })));
  const create = (form: Form): Promise<unknown> => {
    const body = {
      name: form.text("name"),
      statement: form.text("statement"),
      condition: form.optional("condition"),
      interval_seconds: form.number("seconds"),
    };
    return ok(api.POST(route, { params: { path }, body }));
  };
  const remove = (name: string): Promise<unknown> =>
    ok(api.DELETE(`${route}/{name}`, { params: { path: { ...path, name } } }));
  const actions = (
    <ChangeButton label="New alert" look="primary" title="New alert" verb="Create" act={create}>
      <Field label="Name" name="name" required hint="Lower-case letters, digits, - and _" />
      <LongField label="Query" name="statement" className="sql" required hint="It runs with your rights." />
      <Field
        label="Condition"
        name="condition"
        placeholder="revenue < 1000"
        hint="It holds if any row passes. Without one, if there is any row."
      />
      <Field label="Seconds between checks" name="seconds" type="number" min={1} defaultValue={60} />
    </ChangeButton>
  );
  return (
    <Page title="Alerts" actions={actions}>
      <Loaded query={useQuery({ ...read, refetchInterval: 5000 })}>
        {({ alerts }) => (
          <DataTable
            label="Alerts"
            rows={alerts}
            keyOf={(row) => row.name}
            empty={
              <Empty title="No alerts yet">
                Each raises an event when its condition starts or stops holding, which a webhook can pass on.
              </Empty>
            }
            columns={[
              { title: "Name", value: (row) => row.name, cell: (row) => <strong>{row.name}</strong> },
              {
                title: "Query",
                cell: (row) => (
                  <>
                    <code className="message">{row.statement}</code>
                    <p className="muted">
                      When {row.condition ?? "it has a row"}, every {duration((row.interval_seconds ?? 0) * 1000)}
                    </p>
                  </>
                ),
              },
              {
                title: "State",
                value: (row) => row.state,
                cell: (row) => (
                  <>
                    <Status of={row.state} />
                    <p className="muted message">{row.error}</p>
                  </>
                ),
              },
              { title: "Since", cell: (row) => <When at={row.since} /> },
              { title: "Owner", value: (row) => row.owner },
              {
                title: "Actions",
                kind: "actions",
                cell: (row) => <DeleteButton name={row.name} act={() => remove(row.name)} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
