import type { ReactNode } from "react";

import type { Schemas } from "../api/client";
import { Boxes, Choice, Field, type Form } from "../ui/forms";

const shown = ["", "As the file shows"] as const;
const trims = "Take the spaces off the ends of texts";

export function FormatFields(): ReactNode {
  return (
    <>
      <div className="filters">
        <Choice
          label="Format"
          name="format"
          options={[["", "By its name"], "csv", "tsv", "json", "jsonl", "parquet"]}
        />
        <Field label="Delimiter" name="delimiter" suggestions={[",", ";", "tab", "|"]} />
        <Choice label="Escape" name="escape" options={[shown, ['"', "A second quote"], ["\\", "A backslash"]]} />
        <Choice label="Header" name="header" options={[shown, ["true", "Yes"], ["false", "No"]]} />
        <Field label="Skip" name="skip" type="number" min={0} placeholder="Lines" />
        <Field label="Encoding" name="encoding" placeholder="utf-8" suggestions={["windows-1252", "utf-16"]} />
        <Choice label="Decimal" name="decimal" options={[shown, [".", "A point"], [",", "A comma"]]} />
        <Field label="Date format" name="date_format" suggestions={["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"]} />
        <Field label="Null" name="null" suggestions={["NA", "NULL", "\\N"]} />
      </div>
      <Boxes label="Texts" name="trim" options={[trims]} />
    </>
  );
}

export function formatIn(form: Form): Schemas["FormatOptions"] {
  const header = form.optional("header");
  const skip = form.optional("skip");
  return {
    format: form.optional("format") as Schemas["FormatOptions"]["format"],
    delimiter: form.exact("delimiter") || undefined,
    escape: form.optional("escape"),
    header: header === undefined ? undefined : header === "true",
    skip: skip === undefined ? undefined : Number(skip),
    encoding: form.optional("encoding"),
    decimal: form.optional("decimal"),
    date_format: form.optional("date_format"),
    null: form.optional("null"),
    trim: form.has("trim") || undefined,
  };
}
