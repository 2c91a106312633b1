import { api, type Schemas } from "../api/client";
import { ApiError, refusalIn } from "../api/http";
import { withQuery } from "../base/links";
import { currentToken } from "../session/session";

export type Upload = Schemas["Upload"];
type InTenant = { tenant: string };

/** Not by fetch, which tells nothing of how much it has sent. */
export function upload(
  { tenant }: InTenant,
  file: File,
  signal: AbortSignal,
  onSent: (bytes: number) => void,
): Promise<Upload> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", withQuery(`/api/v1/tenants/${tenant}/uploads`, { name: file.name }));
    request.setRequestHeader("Authorization", `Bearer ${currentToken() ?? ""}`);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => onSent(loaded);
    request.onload = () => {
      if (request.status === 200) resolve(request.response as Upload);
      else reject(new ApiError(request.status, refusalIn(request.response, request)));
    };
    request.onerror = () => reject(new ApiError(0, `${file.name} could not be sent.`));
    request.onabort = () => reject(new Error(`The upload of ${file.name} was canceled.`));
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}

/** Frees their part of the tenant's quota now. Should that fail, they expire as they would have. */
export function discard(path: InTenant, uploads: readonly Upload[]): void {
  for (const { id } of uploads)
    api.DELETE("/api/v1/tenants/{tenant}/uploads/{id}", { params: { path: { ...path, id } } }).catch(() => undefined);
}
