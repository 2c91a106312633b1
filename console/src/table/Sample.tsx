import { useQuery } from "@tanstack/react-query";
import { lazy, type ReactNode } from "react";

import { counted } from "../base/format";
import { useTenant } from "../shell/tenant";
import { runToSuccess } from "../sql/statements";
import { Empty, Loaded } from "../ui/states";

const Grid = lazy(() => import("../sql/Grid"));

const sampleRows = 100;

interface Props {
  id: string;
  nameInSql: string;
  /** The sample is taken again when this changes; if it is empty, on each visit. */
  version: string;
  /** For a table that may have rows which the reader does not see. */
  empty?: ReactNode;
}

function Rows({ id, nameInSql, version, empty }: Props): ReactNode {
  const { reads, path, tenant } = useTenant();
  const text = `SELECT * FROM ${nameInSql} LIMIT ${sampleRows}`;
  const sample = reads.of(["sample", id, version], () => runToSuccess(path, text));
  const query = useQuery({ ...sample, staleTime: Infinity, gcTime: version ? undefined : 0, meta: { fixed: true } });
  return (
    <Loaded query={query} what={`Reading rows with ${tenant.engine}`}>
      {(statement) =>
        statement.manifest?.total_row_count ? (
          <>
            <p className="muted">
              {counted(statement.manifest.total_row_count, "row")}, in no order, read by {statement.engine}
            </p>
            <div className="tall">
              <Grid key={statement.statement_id} statement={statement} manifest={statement.manifest} />
            </div>
          </>
        ) : (
          (empty ?? <Empty title="No rows yet">Write some with INSERT, or from any engine.</Empty>)
        )
      }
    </Loaded>
  );
}

export function Sample(props: Props): ReactNode {
  const refusal = (
    <Empty title="You may not read its rows">Ask someone who manages access for TABLE_READ_DATA on it.</Empty>
  );
  return (
    <Loaded query={useQuery(useTenant().reads.ownPrivileges({ table: props.id }))}>
      {(held) => (held.includes("TABLE_READ_DATA") ? <Rows {...props} /> : refusal)}
    </Loaded>
  );
}
