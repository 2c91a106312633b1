import { type ReactNode, useEffect, useId, useState } from "react";

import { useChange } from "../api/changes";
import { type Form, onSubmit } from "./forms";
import { Failure } from "./states";

/** Modal. The browser keeps the focus inside, closes it on Escape, and then gives the focus back. */
export function Dialog({
  title,
  onClose,
  isBusy,
  children,
}: {
  title: string;
  isBusy?: boolean;
  onClose: () => void;
  children: (close: () => void) => ReactNode;
}): ReactNode {
  const [dialog, setDialog] = useState<HTMLDialogElement | null>(null);
  const id = useId();
  useEffect(() => dialog?.showModal(), [dialog]);
  return (
    <dialog
      ref={setDialog}
      aria-labelledby={id}
      onClose={onClose}
      onCancel={(event) => {
        if (isBusy) event.preventDefault();
      }}
    >
      <h2 id={id}>{title}</h2>
      {children(() => dialog?.close())}
    </dialog>
  );
}

interface ChangeProps {
  title: string;
  /** The text of the button that does it. */
  verb: string;
  isDangerous?: boolean;
  act: (form: Form) => unknown;
  children?: ReactNode;
}

/** If the change is refused, it stays open with the reason and all that was typed. */
export function ChangeDialog({
  title,
  verb,
  isDangerous,
  act,
  children,
  onClose,
}: ChangeProps & { onClose: () => void }): ReactNode {
  const change = useChange((form: Form) => Promise.resolve(act(form)), { once: true });
  return (
    <Dialog title={title} onClose={onClose} isBusy={change.isPending}>
      {(close) => (
        <form className="stack" onSubmit={onSubmit((form) => change.send(form, close))}>
          {children}
          {change.error && <Failure error={change.error} />}
          <div className="row end">
            <button type="button" disabled={change.isPending} onClick={close}>
              Cancel
            </button>
            <button className={isDangerous ? "danger" : "primary"} aria-disabled={change.isPending}>
              {verb}
            </button>
          </div>
        </form>
      )}
    </Dialog>
  );
}

/** A button that opens a ChangeDialog. `name` is for one of many with the same label, as in the rows of a table. */
export function ChangeButton({
  label,
  name,
  look,
  ...dialog
}: ChangeProps & { label: ReactNode; name?: string; look?: "primary" | "quiet" }): ReactNode {
  // As it was when it opened, so that saving changes only what the person has changed.
  const [opened, setOpened] = useState<ChangeProps>();
  return (
    <>
      <button className={look} aria-label={name} onClick={() => setOpened(dialog)}>
        {label}
      </button>
      {opened && <ChangeDialog {...opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}

/** For one row of a list. The children say what goes with it. */
export function DeleteButton({ name, ...dialog }: Pick<ChangeProps, "act" | "children"> & { name: string }): ReactNode {
  return (
    <ChangeButton
      label="Delete"
      name={`Delete ${name}`}
      look="quiet"
      title={`Delete ${name}?`}
      verb="Delete"
      isDangerous
      {...dialog}
    />
  );
}
