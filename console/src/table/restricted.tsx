/** A table, as it is for a reader whom a policy restricts. */

import { useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";

import type { Schemas } from "../api/client";
import { ApiError } from "../api/http";
import type { Metadata } from "../api/iceberg";
import { useScreens, useTenant } from "../shell/tenant";
import { Empty, Loaded, Notice } from "../ui/states";

type Table = Schemas["Table"];

export function Restriction({ table }: { table: Table }): ReactNode {
  const screens = useScreens();
  const uncounted = screens ? "To count your rows, query the table." : "Your rows are counted when you next read them.";
  return (
    table.restricted && (
      <Notice>
        A policy restricts you on this table: rows may be left out and values masked.{" "}
        {screens
          ? "If you may write to it, Carbon’s SQL can insert, update, delete and merge the rows that you see, but not alter, overwrite or drop it."
          : "You cannot write to it."}{" "}
        {table.facts.rows === null ? uncounted : "The figures count only your rows."}
      </Notice>
    )
  );
}

/** A load has had the projection built, and so the table's facts are known now. */
function Recount({ id }: { id: string }): ReactNode {
  const { reads } = useTenant();
  const client = useQueryClient();
  useEffect(() => void client.invalidateQueries({ queryKey: reads.table(id).queryKey }), [client, reads, id]);
  return null;
}

/**
 * For a restricted reader the load waits for a projection, and no grant would help with its refusals. Where SQL needs
 * no projection, a look at a tab does not have one built.
 */
export function WithMetadata({
  table,
  children,
}: {
  table: Table;
  children: (metadata: Metadata) => ReactNode;
}): ReactNode {
  const [isWanted, setWanted] = useState(!useScreens());
  const enabled = !table.restricted || table.facts.rows !== null || isWanted;
  const query = useQuery({ ...useTenant().reads.metadata(table), enabled });
  if (!table.restricted) return <Loaded query={query}>{children}</Loaded>;
  if (!enabled) {
    return (
      <Empty title="This needs a copy of your rows">
        <p>
          It shows the projection that outside engines read for you, and none is up to date. Carbon’s SQL needs none,
          even for time travel.
        </p>
        <button onClick={() => setWanted(true)}>Build it</button>
      </Empty>
    );
  }
  const { error } = query;
  if (error instanceof ApiError && [403, 503].includes(error.status)) {
    return (
      <Notice tone="warn">
        <p>
          <strong>
            {error.status === 503 ? "Your rows of this table are not ready yet." : "You cannot read this table now."}
          </strong>
        </p>
        <p className="message">{error.message}</p>
        {error.status === 403 && <p>Tell someone who manages access to it.</p>}
        <button aria-disabled={query.isFetching} onClick={() => void query.refetch({ cancelRefetch: false })}>
          Try again
        </button>
      </Notice>
    );
  }
  return (
    <Loaded query={query} what="Preparing your rows">
      {(metadata) => (
        <>
          <Recount id={table.id} />
          {children(metadata)}
        </>
      )}
    </Loaded>
  );
}
