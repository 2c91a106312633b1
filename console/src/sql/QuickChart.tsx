import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import type { Schemas } from "../api/client";
import { Figure } from "../charts/Figure";
import { type Show, suggested } from "../charts/series";
import { ShowFields } from "../charts/ShowFields";
import { useTenant } from "../shell/tenant";
import { Loaded } from "../ui/states";
import { readChunk, type Statement } from "./statements";

interface Props {
  statement: Statement;
  manifest: Schemas["ResultManifest"];
  show?: Show;
  onChange: (show: Show) => void;
  timeZone?: string;
}

export default function QuickChart({ statement, manifest, show: chosen, onChange, timeZone }: Props): ReactNode {
  const { reads, path } = useTenant();
  const { columns } = manifest.schema;
  const show = chosen ?? suggested(columns, manifest.total_row_count);
  const first = reads.of(["points", statement.statement_id], () => readChunk(path, statement, 0));
  return (
    <Loaded query={useQuery({ ...first, staleTime: Infinity, meta: { fixed: true } })}>
      {(rows) => (
        <>
          <ShowFields columns={columns} show={show} onChange={onChange} />
          <Figure
            name="the result"
            data={{ columns, rows, isCut: manifest.truncated || rows.length < manifest.total_row_count }}
            show={show}
            timeZone={timeZone}
          />
        </>
      )}
    </Loaded>
  );
}
