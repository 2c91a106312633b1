import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import { api, ok, type Schemas } from "../api/client";
import { useTenant } from "../shell/tenant";
import { ChangeButton } from "../ui/dialogs";
import { Boxes, Choice, Field, type Form } from "../ui/forms";
import { FormatFields, formatIn } from "./options";

type Mode = Schemas["Sync"]["mode"];

export const modes: Record<Mode, string> = {
  cdc: "Change stream",
  cursor: "Cursor column",
  full: "Whole copies",
  files: "New files",
};

function TableFields({ mode }: { mode: Mode }): ReactNode {
  const connections = useQuery(useTenant().reads.connections()).data ?? [];
  return (
    <>
      <div className="pair">
        <Field
          label="From"
          name="from"
          required
          suggestions={connections.map(({ name }) => `${name}.`)}
          hint="connection.schema, or connection.schema.table"
        />
        <Field label="To" name="to" required hint="A namespace" />
      </div>
      {mode === "cursor" && (
        <Field label="Cursor" name="cursor" required hint="A column that rises with each insert and update" />
      )}
      {mode === "cdc" && <Field label="Publication" name="publication" hint="Empty for one that Carbon makes" />}
      <Field label="Except" name="except" hint="Tables to leave out, with commas between them" />
      <Boxes label="Tables that exist" name="replace" options={["Take them over, and replace their rows"]} />
    </>
  );
}

function FileFields(): ReactNode {
  const sources = useQuery(useTenant().reads.sources()).data ?? [];
  return (
    <>
      <div className="pair">
        <Field
          label="From"
          name="from"
          required
          suggestions={sources.map(({ location }) => location)}
          hint="A prefix in a source"
        />
        <Field label="To" name="to" required hint="A table, with its namespace" />
      </div>
      <div className="pair">
        <Field label="Pattern" name="pattern" placeholder="*.csv" />
        <Field label="Table for bad rows" name="rejects_table" />
      </div>
      <Boxes label="Columns" name="add_columns" options={["Add the columns that the table lacks"]} />
      <FormatFields />
    </>
  );
}

function SyncFields(): ReactNode {
  const [mode, setMode] = useState<Mode>("cdc");
  return (
    <>
      <div className="pair">
        <Field label="Name" name="name" required />
        <Choice
          label="Mode"
          name="mode"
          value={mode}
          options={Object.entries(modes)}
          onChange={(event) => setMode(event.target.value as Mode)}
        />
      </div>
      {mode === "files" ? <FileFields /> : <TableFields mode={mode} />}
      <Field label="Every so many seconds" name="every" type="number" min={1} placeholder="The usual for its mode" />
    </>
  );
}

function syncIn(form: Form): Schemas["NewSync"] {
  const mode = form.text("mode") as Mode;
  const common = {
    name: form.text("name"),
    mode,
    from: form.text("from"),
    to: form.text("to"),
    interval_seconds: Number(form.text("every")) || undefined,
  };
  if (mode === "files") {
    const copy_options = {
      pattern: form.optional("pattern"),
      rejects_table: form.optional("rejects_table"),
      add_columns: form.has("add_columns"),
    };
    return { ...common, copy_options, format_options: formatIn(form) };
  }
  return {
    ...common,
    cursor: form.optional("cursor"),
    publication: form.optional("publication"),
    except: form.list("except"),
    replace: form.has("replace"),
  };
}

export function NewSync(): ReactNode {
  const { path } = useTenant();
  const create = (form: Form): Promise<unknown> =>
    ok(api.POST("/api/v1/tenants/{tenant}/syncs", { params: { path }, body: syncIn(form) }));
  return (
    <ChangeButton label="New sync" look="primary" title="New sync" verb="Start" act={create}>
      <SyncFields />
    </ChangeButton>
  );
}
