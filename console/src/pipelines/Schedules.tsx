import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";

import { useChange } from "../api/changes";
import { api, ok, type Schemas } from "../api/client";
import { duration, words } from "../base/format";
import { parseDotted } from "../base/names";
import { useParameter } from "../base/parameter";
import { useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton, DeleteButton } from "../ui/dialogs";
import { Field, type Form, LongField } from "../ui/forms";
import { Code, Page, Section, Status, When } from "../ui/parts";
import { Empty, Failure, Loaded } from "../ui/states";
import { refetchInterval } from "./parts";

type Schedule = Schemas["StatementSchedule"];

const all = "/api/v1/tenants/{tenant}/schedules";
const one = "/api/v1/tenants/{tenant}/schedules/{name}";

function NewSchedule(): ReactNode {
  const { path } = useTenant();
  const create = (form: Form): Promise<unknown> => {
    const space = form.optional("namespace");
    const body = {
      name: form.text("name"),
      statement: form.text("statement"),
      cron: form.text("cron"),
      time_zone: form.text("time_zone"),
      namespace: space ? parseDotted(space) : [],
      retries: Number(form.text("retries")),
      run_as: form.optional("run_as"),
    };
    return ok(api.POST(all, { params: { path }, body }));
  };
  return (
    <ChangeButton label="New schedule" look="primary" title="New schedule" verb="Create" act={create}>
      <div className="pair">
        <Field label="Name" name="name" required />
        <Field label="Namespace" name="namespace" hint="Of tables that it names without one" />
      </div>
      <LongField label="Statement" name="statement" required spellCheck={false} />
      <div className="pair">
        <Field
          label="Cron"
          name="cron"
          required
          placeholder="30 6 * * mon-fri"
          hint="Minute, hour, day, month, weekday"
        />
        <Field
          label="Time zone"
          name="time_zone"
          required
          defaultValue={Intl.DateTimeFormat().resolvedOptions().timeZone}
        />
      </div>
      <div className="pair">
        <Field label="Retries" name="retries" type="number" min={0} max={10} defaultValue={0} />
        <Field label="Run as" name="run_as" hint="Empty for yourself" />
      </div>
    </ChangeButton>
  );
}

function Actions({ of: { name, state } }: { of: Schedule }): ReactNode {
  const params = { path: { ...useTenant().path, name } };
  const steer = useChange((verb: "run" | "pause" | "resume") => ok(api.POST(`${one}/${verb}`, { params })));
  const offered = ["run", state === "paused" ? "resume" : "pause"] as const;
  return (
    <>
      {offered.map((verb) => (
        <button
          key={verb}
          className="quiet"
          aria-label={`${words(verb)} ${name}`}
          disabled={steer.isPending || (verb === "run" && state === "running")}
          onClick={() => steer.send(verb)}
        >
          {words(verb)}
        </button>
      ))}
      <DeleteButton name={name} act={() => ok(api.DELETE(one, { params }))}>
        <p>Its history goes with it. A statement that is running goes on.</p>
      </DeleteButton>
      {steer.error && <Failure error={steer.error} />}
    </>
  );
}

function Runs({ of: { name, statement } }: { of: Schedule }): ReactNode {
  const { reads, path } = useTenant();
  const read = reads.of(["schedule-runs", name], () =>
    ok(api.GET(`${one}/runs`, { params: { path: { ...path, name } } })),
  );
  return (
    <Section title={name}>
      <Code text={statement} what="its statement" />
      <Loaded query={useQuery({ ...read, refetchInterval })}>
        {({ runs }) => (
          <DataTable
            label="Runs"
            rows={runs}
            keyOf={(row) => row.statement_id}
            isLog
            empty={<Empty title="It has not run yet">It runs at its next time, or when you ask.</Empty>}
            columns={[
              { title: "For", cell: (row) => <When at={row.scheduled_at} /> },
              { title: "Try", kind: "number", value: (row) => row.attempt },
              {
                title: "Took",
                kind: "number",
                cell: (row) => duration(Date.parse(row.ended_at) - Date.parse(row.started_at)),
              },
              { title: "Outcome", cell: (row) => <Status of={row.outcome} /> },
              { title: "Error", cell: (row) => row.error && <p className="message">{row.error}</p> },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}

export function Schedules(): ReactNode {
  const { reads, path, links } = useTenant();
  const [asked] = useParameter("schedule");
  const read = reads.of(["schedules"], () => ok(api.GET(all, { params: { path } })));
  return (
    <Page title="Schedules" actions={<NewSchedule />}>
      <Loaded query={useQuery({ ...read, refetchInterval })}>
        {({ schedules }) => (
          <>
            <DataTable
              label="Schedules"
              rows={schedules}
              keyOf={(row) => row.name}
              empty={<Empty title="No schedules to show">A schedule runs one statement at the times of a cron.</Empty>}
              columns={[
                {
                  title: "Name",
                  value: (row) => row.name,
                  cell: ({ name }) => <Link to={links.page("pipelines/schedules", { schedule: name })}>{name}</Link>,
                },
                { title: "State", value: (row) => row.state, cell: (row) => <Status of={row.state} /> },
                { title: "Times", kind: "nowrap", value: (row) => `${row.cron} (${row.time_zone})` },
                { title: "Next run", value: (row) => row.next_run_at, cell: (row) => <When at={row.next_run_at} /> },
                { title: "Runs as", value: (row) => row.run_as },
                { title: "Actions", kind: "actions", cell: (row) => <Actions of={row} /> },
              ]}
            />
            {schedules.map((each) => each.name === asked && <Runs key={each.name} of={each} />)}
          </>
        )}
      </Loaded>
    </Page>
  );
}
