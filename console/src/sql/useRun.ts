import { useIsMutating, useMutation, useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";

import { refresh } from "../api/changes";
import { parseDotted } from "../base/names";
import { guardSession } from "../session/session";
import { useTenant } from "../shell/tenant";
import type { Piece } from "./dialect";
import { type Sheet, Sheets } from "./sheets";
import { awaitEnd, cancel, discardResult, hasEnded, poll, type Statement, submit } from "./statements";

export interface Run {
  /** The sheet's last statement; undefined if it has had none. */
  last: UseQueryResult<Statement> | undefined;
  isRunning: boolean;
  /** Of sending or cancelling a statement, and not of the statement. */
  error: Error | null;
  /** One after another, up to the first that does not succeed. It goes on while other views are shown. */
  start: (script: Piece[], rowLimit: number) => void;
  stop: () => void;
}

/** A larger result is given up when its tab runs another statement, since all share the tenant's quota. */
const mostBytesToKeep = 1 << 20;

/** The sheets whose scripts are to go no further. */
const stopped = new Set<string>();

export function useRun(sheet: Sheet): Run {
  const within = useTenant();
  const { path, reads } = within;
  const client = useQueryClient();
  const readOf = (id: string): ReturnType<typeof reads.of<Statement>> =>
    reads.of(["statement", id], () => poll(path, id, 0));
  const mutationKey = ["run", sheet.id];

  const script = useMutation({
    mutationKey,
    mutationFn: async ({ pieces, rowLimit }: { pieces: Piece[]; rowLimit: number }) => {
      stopped.delete(sheet.id);
      const checkSession = guardSession();
      const timeZone = sheet.timeZone?.trim() ?? "";
      let previous = sheet.statement?.id;
      for (const [at, { text, from }] of pieces.entries()) {
        checkSession();
        const begun = await submit(path, {
          statement: text,
          namespace: parseDotted(sheet.namespace),
          row_limit: rowLimit,
          time_zone: timeZone || "UTC",
          wait_timeout: "0s",
        });
        const id = begun.statement_id;
        client.setQueryData(readOf(id).queryKey, begun);
        Sheets.of(within).update(sheet.id, { statement: { id, from, number: at + 1, of: pieces.length } });
        const replaced = previous && client.getQueryData<Statement>(readOf(previous).queryKey);
        if (replaced && (replaced.manifest?.total_byte_count ?? 0) > mostBytesToKeep)
          discardResult(path, replaced.statement_id);
        previous = id;
        if (stopped.has(sheet.id)) await cancel(path, id);
        const ended = await awaitEnd(path, begun, (now) => client.setQueryData(readOf(id).queryKey, now));
        if (ended.status.state !== "SUCCEEDED" || stopped.has(sheet.id)) return;
      }
    },
    onSettled: () => void refresh(client),
  });
  const isSending = useIsMutating({ mutationKey }) > 0;

  const last = useQuery({
    ...readOf(sheet.statement?.id ?? ""),
    enabled: sheet.statement !== undefined,
    staleTime: Infinity,
    meta: { fixed: true },
    // For one that was started before the page was loaded, or whose script lost its connection.
    refetchInterval: ({ state }) => (!isSending && state.data && !hasEnded(state.data) ? 1000 : false),
  });
  const unfinished = last.data && !hasEnded(last.data) ? last.data.statement_id : undefined;
  const stop = useMutation({
    mutationFn: async () => {
      stopped.add(sheet.id);
      if (unfinished) await cancel(path, unfinished);
    },
  });
  const isRunning = isSending || (unfinished !== undefined && !last.isError);
  return {
    last: sheet.statement && last,
    isRunning,
    error: script.error ?? stop.error,
    start: (pieces, rowLimit) => {
      stop.reset();
      if (!isRunning) script.mutate({ pieces, rowLimit });
    },
    stop: () => stop.mutate(),
  };
}
