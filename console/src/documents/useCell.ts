import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";

import { api, ok, type Schemas } from "../api/client";
import { ApiError } from "../api/http";
import type { Data } from "../charts/series";
import { useTenant } from "../shell/tenant";
import { awaitEnd, readChunk } from "../sql/statements";
import { useInputs } from "./inputs";
import { type Cell, type Document, documentRoute } from "./model";

export interface Outcome {
  data: Data;
  sources: Schemas["ResultSource"][];
}

export function isQuery(document: Document, cell: Cell): boolean {
  return document.wiring[cell.name]?.is_query ?? true;
}

/** Runs the cell as the document's version has it. A statement's failure is thrown. */
export function useRunCell(
  document: Document,
  cell: Cell,
): { inputs: object; run: (write: boolean) => Promise<Outcome> } {
  const { path } = useTenant();
  const used = document.wiring[cell.name]?.inputs ?? [];
  const inputs = useInputs().valuesOf(document.cells.filter(({ name }) => used.includes(name)));
  const run = async (write: boolean): Promise<Outcome> => {
    const params = { path: { ...path, id: document.id, name: cell.name } };
    const begun = await ok(
      api.POST(`${documentRoute}/cells/{name}/run`, { params, body: { inputs, version: document.version, write } }),
    );
    const ended = await awaitEnd(path, begun);
    const { manifest, status } = ended;
    if (status.error)
      throw new ApiError(
        ["PERMISSION_DENIED", "NOT_FOUND"].includes(status.error.error_code) ? 403 : 400,
        status.error.message,
      );
    if (!manifest && !write) throw new ApiError(410, "A policy has changed while it ran.");
    const chunks = await Promise.all(
      (manifest?.chunks ?? []).map(({ chunk_index }) => readChunk(path, ended, chunk_index)),
    );
    const route = "/api/v1/tenants/{tenant}/sql/statements/{id}/sources";
    const { sources } =
      ended === begun ? begun : await ok(api.GET(route, { params: { path: { ...path, id: ended.statement_id } } }));
    return {
      data: { columns: manifest?.schema.columns ?? [], rows: chunks.flat(), isCut: manifest?.truncated ?? false },
      sources,
    };
  };
  return { inputs, run };
}

/** Of a query. It runs again with another version, with its inputs, and after each change to the tenant. */
export function useCell(document: Document, cell: Cell): UseQueryResult<Outcome> {
  const { inputs, run } = useRunCell(document, cell);
  const read = useTenant().reads.of(["cell", document.id, document.version, cell.name, inputs], () => run(false));
  return useQuery({ ...read, gcTime: 0, placeholderData: keepPreviousData });
}
