import type { ReactNode } from "react";

import type { Schemas } from "../api/client";
import { bytes, counted, words } from "../base/format";
import { Status } from "../ui/parts";

type Step = Schemas["UpkeepStep"];

function effectOf(step: Step): string {
  return [
    step.snapshots_expired > 0 && `${counted(step.snapshots_expired, "snapshot")} expired`,
    step.files_removed > 0 && `${counted(step.files_removed, "file")} removed (${bytes(step.bytes_removed)})`,
    step.files_added > 0 && `${counted(step.files_added, "file")} added`,
    step.message,
  ]
    .filter(Boolean)
    .join(", ");
}

/** What a run of upkeep or a compaction has done. */
export function Steps({ run }: { run: { steps?: Step[]; error?: string | null } }): ReactNode {
  return (
    <ul className="lines">
      {run.steps?.map((step) => (
        <li key={step.step}>
          {words(step.step)} <Status of={step.outcome} /> <span className="muted">{effectOf(step)}</span>
          {step.orphans.length > 0 && (
            <pre>
              {step.orphans.join("\n")}
              {step.files_removed > step.orphans.length && "\nand more"}
            </pre>
          )}
        </li>
      ))}
      {run.error && <li className="message">{run.error}</li>}
    </ul>
  );
}
