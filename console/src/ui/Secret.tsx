import { Fragment, type ReactNode } from "react";

import { Dialog } from "./dialogs";
import { Code } from "./parts";

/** `parts` are by their labels. */
export function Secret({
  of,
  parts,
  onClose,
}: {
  of: string;
  parts: Record<string, string>;
  onClose: () => void;
}): ReactNode {
  return (
    <Dialog title={`The secret of ${of}`} onClose={onClose}>
      {(close) => (
        <div className="stack">
          <p>Copy it now. Carbon cannot show it again.</p>
          {Object.entries(parts).map(([label, text]) => (
            <Fragment key={label}>
              <strong>{label}</strong>
              <Code text={text} what={`the ${label.toLowerCase()}`} />
            </Fragment>
          ))}
          <div className="row end">
            <button className="primary" onClick={close}>
              Done
            </button>
          </div>
        </div>
      )}
    </Dialog>
  );
}
