import { useQuery } from "@tanstack/react-query";
import { lazy, type ReactNode } from "react";

import { counted } from "../base/format";
import { useTenant } from "../shell/tenant";
import { quoted } from "../sql/dialect";
import { runToSuccess, type Statement } from "../sql/statements";
import { Empty, Loaded, Notice } from "../ui/states";

const Grid = lazy(() => import("../sql/Grid"));

const sampleRows = 100;
const mostColumnsTried = 50;

interface Props {
  id: string;
  nameInSql: string;
  /** The sample is taken again when this changes; if it is empty, on each visit and after each change to the tenant. */
  version: string;
  /** For a table that may have rows which the reader does not see. */
  empty?: ReactNode;
  /** Of a table in which one column can fail while the others are read. */
  columns?: string[];
}

/** If the whole cannot be read, the columns that can. */
async function sampleOf(
  run: (columns: string) => Promise<Statement>,
  engine: string,
  columns: string[] = [],
): Promise<{ statement: Statement; leftOut: string[] }> {
  try {
    return { statement: await run("*"), leftOut: [] };
  } catch (error) {
    const leftOut: string[] = [];
    if (columns.length > mostColumnsTried) throw error;
    for (const name of columns)
      await run(quoted(engine, name)).catch((cause: unknown) => leftOut.push(`${name}: ${(cause as Error).message}`));
    const kept = columns.filter((name) => !leftOut.some((line) => line.startsWith(`${name}: `)));
    if (kept.length === 0) throw error;
    return { statement: await run(kept.map((name) => quoted(engine, name)).join(", ")), leftOut };
  }
}

function Rows({ id, nameInSql, version, empty, columns }: Props): ReactNode {
  const { reads, path, tenant } = useTenant();
  const run = (list: string): Promise<Statement> =>
    runToSuccess(path, `SELECT ${list} FROM ${nameInSql} LIMIT ${sampleRows}`);
  const sample = reads.of(["sample", id, version], () => sampleOf(run, tenant.engine, columns));
  const query = useQuery({
    ...sample,
    staleTime: Infinity,
    gcTime: version ? undefined : 0,
    meta: { fixed: version !== "" },
  });
  return (
    <Loaded query={query} what={`Reading rows with ${tenant.engine}`}>
      {({ statement, leftOut }) =>
        statement.manifest?.total_row_count ? (
          <>
            <p className="muted">
              {counted(statement.manifest.total_row_count, "row")}, in no order, read by {statement.engine}
            </p>
            {leftOut.map((line) => (
              <Notice key={line} tone="warn">
                Left out, since it cannot be read. {line}
              </Notice>
            ))}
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
