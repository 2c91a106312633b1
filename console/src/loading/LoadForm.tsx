import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";

import { useChange } from "../api/changes";
import { api, ok, type Schemas } from "../api/client";
import { counted } from "../base/format";
import { dotted, parseDotted, type Path } from "../base/names";
import { useTenant } from "../shell/tenant";
import { awaitEnd, cancel, hasEnded, type Statement } from "../sql/statements";
import { Boxes, Choice, Field, Form, onSubmit } from "../ui/forms";
import { Section } from "../ui/parts";
import { Progress } from "../ui/Progress";
import { Failure, Loading, Notice } from "../ui/states";
import { FormatFields, formatIn } from "./options";
import { Preview, typesIn } from "./Preview";
import type { Upload } from "./uploads";

type Request = Schemas["NewLoad"];

const addsColumns = "Add the columns that the table lacks";
const modes = [
  ["create", "Make a new table"],
  ["append", "Append to the table"],
  ["replace", "Replace the table"],
] as const;

/** As in `orders_2026` for "Orders 2026.csv.gz". */
function nameFor({ name }: Upload): string {
  return (name.split(".")[0] ?? "").toLowerCase().replaceAll(/[^\p{L}\p{N}]+/gu, "_") || "data";
}

function requestIn(form: Form, uploads: readonly Upload[]): Request {
  return {
    table: form.text("table"),
    uploads: uploads.map(({ id }) => id),
    mode: form.text("mode") as Request["mode"],
    add_columns: form.has("add_columns") || undefined,
    rejects_table: form.optional("rejects_table"),
    time_zone: form.optional("time_zone"),
    format_options: { ...formatIn(form), types: typesIn(form) },
  };
}

function Outcome({ statement, request }: { statement: Statement; request: Request }): ReactNode {
  const { links } = useTenant();
  const [loaded = 0, rejected = 0] = statement.result?.data_array?.[0]?.map(Number) ?? [];
  const linkTo = (table: string): ReactNode => {
    const levels = parseDotted(table);
    return <Link to={links.named({ namespace: levels.slice(0, -1), name: levels.at(-1) ?? "" })}>{table}</Link>;
  };
  return (
    <>
      <Notice>
        Loaded {counted(loaded, "row")} into {linkTo(request.table)}.
      </Notice>
      {rejected > 0 && (
        <Notice tone="warn">
          Set {counted(rejected, "row")} aside in {linkTo(request.rejects_table ?? "")}.
        </Notice>
      )}
      {statement.manifest?.notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
    </>
  );
}

interface Props {
  uploads: readonly Upload[];
  space: Path;
  onLoaded: () => void;
}

export function LoadForm({ uploads, space, onLoaded }: Props): ReactNode {
  const { path, reads } = useTenant();
  const spaces = useQuery(reads.children([])).data?.filter(({ kind }) => kind === "namespace");
  const [previewed, setPreviewed] = useState<Request>();
  const [statement, setStatement] = useState<Statement>();
  const load = useChange(
    async (request: Request) => {
      setStatement(undefined);
      const body = { ...request, wait_timeout: "0s" };
      const begun = await ok(api.POST("/api/v1/tenants/{tenant}/loads", { params: { path }, body }));
      setStatement(begun);
      const { status } = await awaitEnd(path, begun, setStatement, 1);
      if (status.state !== "SUCCEEDED") throw new Error(status.error?.message ?? "The load was canceled.");
      onLoaded();
    },
    { once: true },
  );
  const stop = useMutation({ mutationFn: (id: string) => cancel(path, id) });
  if (load.isSuccess && statement) return <Outcome statement={statement} request={load.variables} />;
  if (!spaces) return <Loading />;

  const within = space.length > 0 ? space : [spaces[0]?.name ?? "default"];
  const table = dotted([...within, ...uploads.slice(0, 1).map(nameFor)]);
  const preview = (form: HTMLFormElement): void => setPreviewed(requestIn(new Form(new FormData(form)), uploads));
  return (
    <form
      className="stack"
      onSubmit={onSubmit((form) => load.send(requestIn(form, uploads)))}
      onBlur={(event) => preview(event.currentTarget)}
      onChange={(event) => {
        if (event.target.matches("select, [type=checkbox]")) preview(event.currentTarget);
      }}
      // Enter in a field shows its effect. Only the button loads.
      onKeyDown={(event) => {
        if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
        event.preventDefault();
        preview(event.currentTarget);
      }}
    >
      <div className="pair">
        <Field label="Table" name="table" required defaultValue={table} hint="With its namespace" />
        <Choice label="Mode" name="mode" options={modes} />
      </div>
      <div className="pair">
        <Field
          label="Table for bad rows"
          name="rejects_table"
          hint="They are set aside there. Without one, a bad row fails the load"
        />
        <Field label="Time zone" name="time_zone" placeholder="UTC" hint="Of times without an offset" />
      </div>
      {previewed?.mode === "append" && <Boxes label="Columns" name="add_columns" options={[addsColumns]} />}
      <div className="row">
        <button className="primary" aria-disabled={load.isPending}>
          Load
        </button>
        {load.isPending && (statement?.progress ? <Progress of={statement.progress} /> : <Loading />)}
        {load.isPending && statement && !hasEnded(statement) && (
          <button type="button" onClick={() => stop.mutate(statement.statement_id)}>
            Cancel
          </button>
        )}
      </div>
      {load.error && <Failure error={load.error} />}
      {stop.error && <Failure error={stop.error} />}
      <Section title="How to read it">
        <FormatFields />
      </Section>
      <Preview request={previewed ?? requestIn(firstForm(table), uploads)} />
    </form>
  );
}

function firstForm(table: string): Form {
  const data = new FormData();
  data.set("table", table);
  data.set("mode", "create");
  return new Form(data);
}
