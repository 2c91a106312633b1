import { useQuery, useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { api, ok, type Schemas } from "../api/client";
import { type AnyTable, onTable } from "../api/reads";
import { counted } from "../base/format";
import { useParameter } from "../base/parameter";
import { useTenant } from "../shell/tenant";
import { isNumeric, type Row } from "../sql/statements";
import { DataTable } from "../ui/DataTable";
import { Field, type Form, onSubmit } from "../ui/forms";
import { type Pairs, Properties, Status, Tags } from "../ui/parts";
import { Empty, Loaded, Loading, Notice } from "../ui/states";
import { Filter, Masks, type Policy } from "./rules";

type Seen = Schemas["Preview"];

const sampleRows = 20;

function Rows({ seen: { sample, sample_error } }: { seen: Seen }): ReactNode {
  if (sample_error !== null) {
    return (
      <Notice tone="warn">
        <p>Their rows could not be read.</p>
        <p className="message">{sample_error}</p>
      </Notice>
    );
  }
  if (!sample) return <Notice>To see their rows, you need TABLE_READ_DATA on this table yourself.</Notice>;
  if (sample.rows.length === 0) return <Empty title="No rows">They would find the table empty.</Empty>;
  return (
    <>
      <p className="muted">
        {counted(sample.rows.length, "row")}, in no order{sample.rows.length === sampleRows && "; there may be more"}
      </p>
      <DataTable<[number, Row]>
        label="Their rows"
        rows={[...sample.rows.entries()]}
        keyOf={([at]) => at}
        isLog
        columns={sample.columns.map((column, at) => ({
          title: column.name,
          kind: isNumeric(column) ? "number" : undefined,
          cell: ([, row]) => row[at] ?? <em className="muted">null</em>,
        }))}
      />
    </>
  );
}

function Verdict({ seen }: { seen: Seen }): ReactNode {
  const details: Record<Seen["access"], Pairs> = {
    full: [],
    restricted: [
      ["Row filter", <Filter text={seen.row_filter_text} />],
      ["Masks", <Masks of={seen.masks} />],
    ],
    denied: [["Reason", seen.reason]],
  };
  return (
    <>
      <Properties
        items={[
          ["Client id", seen.principal],
          ["Access", <Status of={seen.access} />],
          ["Policies", seen.policies.length > 0 ? <Tags of={seen.policies} /> : "None restricts them"],
          ...details[seen.access],
        ]}
      />
      {seen.access !== "denied" && <Rows seen={seen} />}
    </>
  );
}

export function Preview({ table, policies }: { table: AnyTable; policies: Policy[] }): ReactNode {
  const { reads, path } = useTenant();
  const client = useQueryClient();
  const [principal, setPrincipal] = useParameter("as");
  const known = useQuery(reads.principals()).data ?? [];
  const body = { on: onTable(table), principal, limit: sampleRows };
  // Each is audited and runs a query, so only a change to the policies repeats it, and no dialog waits for it.
  const preview = useQuery({
    ...reads.of(["preview", body, policies], () =>
      ok(api.POST("/api/v1/tenants/{tenant}/policies/preview", { params: { path }, body })).finally(
        () => void client.invalidateQueries({ queryKey: reads.projections(table.id).queryKey }),
      ),
    ),
    enabled: principal !== "",
    staleTime: Infinity,
    gcTime: 0,
    meta: { fixed: true },
  });
  const show = (form: Form): void =>
    form.text("as") === principal ? void preview.refetch() : setPrincipal(form.text("as"));
  return (
    <>
      <form className="row inline" aria-label="Preview" onSubmit={onSubmit(show)}>
        <Field
          key={principal}
          label="Principal"
          name="as"
          required
          defaultValue={principal}
          suggestions={known.map(({ name }) => name)}
        />
        <button>Preview</button>
      </form>
      {principal === "" ? (
        <p className="muted">See the table as someone else does. The audit trail names you both.</p>
      ) : preview.isFetching ? (
        <Loading what={`Reading as ${principal}`} />
      ) : (
        <Loaded query={preview}>{(seen) => <Verdict seen={seen} />}</Loaded>
      )}
    </>
  );
}
