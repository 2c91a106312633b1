import type { ReactNode } from "react";

import { bytes } from "../base/format";

export interface Done {
  doing: string;
  done_bytes: number;
  total_bytes: number;
}

export function Progress({ of: { doing, done_bytes, total_bytes } }: { of: Done }): ReactNode {
  return (
    <label className="row">
      {doing}
      <progress value={done_bytes} max={total_bytes} />
      <span className="muted">
        {bytes(done_bytes)} of {bytes(total_bytes)}
      </span>
    </label>
  );
}
