import { useQuery } from "@tanstack/react-query";
import { Fragment, lazy, type ReactNode, useState } from "react";

import { api, ok, type Schemas } from "../api/client";
import { useTenant } from "../shell/tenant";
import { succeeded } from "../sql/statements";
import { Field, type Form } from "../ui/forms";
import { Section } from "../ui/parts";
import { Boundary, Loaded, Notice } from "../ui/states";

const Grid = lazy(() => import("../sql/Grid"));

const previewRows = 100;
const typeNames = "STRING BOOLEAN INT BIGINT DOUBLE DECIMAL(18,2) DATE TIMESTAMP TIMESTAMP_NTZ".split(" ");

/** Those that were typed in, by column. */
export function typesIn(form: Form): Record<string, string> {
  const types = form.all("type").map((type) => type.trim());
  return Object.fromEntries(
    form.all("column").flatMap((column, at): [string, string][] => (types[at] ? [[column, types[at]]] : [])),
  );
}

export function Preview({ request }: { request: Schemas["NewLoad"] }): ReactNode {
  const { reads, path } = useTenant();
  const body = { ...request, preview_rows: previewRows };
  const read = reads.of(["preview", body], async () =>
    succeeded(path, await ok(api.POST("/api/v1/tenants/{tenant}/loads", { params: { path }, body }))),
  );
  const query = useQuery({ ...read, retry: false, staleTime: Infinity, gcTime: 0, meta: { fixed: true } });
  // They stay while a preview fails, since a type that was typed in may be the cause.
  const [columns, setColumns] = useState<Schemas["ResultManifest"]["schema"]["columns"]>([]);
  const latest = query.data?.manifest?.schema.columns;
  if (latest && latest !== columns) setColumns(latest);
  return (
    <>
      {columns.length > 0 && (
        <Section title="Types">
          <div className="filters">
            {columns.map(({ name, type_text }) => (
              <Fragment key={name}>
                <input type="hidden" name="column" value={name} />
                <Field label={name} name="type" placeholder={type_text} suggestions={typeNames} />
              </Fragment>
            ))}
          </div>
        </Section>
      )}
      <Section title="First rows">
        <Loaded query={query} what="Reading the files">
          {(statement) =>
            statement.manifest && (
              <>
                {statement.manifest.notes.map((note) => (
                  <Notice key={note}>{note}</Notice>
                ))}
                <div className="tall">
                  <Boundary>
                    <Grid key={statement.statement_id} statement={statement} manifest={statement.manifest} />
                  </Boundary>
                </div>
              </>
            )
          }
        </Loaded>
      </Section>
    </>
  );
}
