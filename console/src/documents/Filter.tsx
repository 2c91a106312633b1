import type { ReactNode } from "react";

import { Choice, Field } from "../ui/forms";
import { useInputs } from "./inputs";
import { type Cell, type Document, titleOf } from "./model";
import { isQuery, useCell } from "./useCell";

type Props = { document: Document; cell: Cell };

function List({ document, cell }: Props): ReactNode {
  const { textOf, set } = useInputs();
  const { data, error } = useCell(document, cell);
  const choices = new Set([...(error ? [] : (data?.data.rows ?? [])).map(([first]) => first ?? ""), textOf(cell)]);
  choices.delete("");
  return (
    <Choice
      label={titleOf(cell)}
      hint={error ? "Its choices cannot be read" : undefined}
      title={error?.message}
      value={textOf(cell)}
      options={[["", "All"], ...choices]}
      onChange={(event) => set(cell, event.target.value)}
    />
  );
}

/** An input's control. What is typed counts on Enter, or when the field is left. */
export function Filter({ document, cell }: Props): ReactNode {
  const { textOf, set } = useInputs();
  const text = textOf(cell);
  const field = (label: string, type: string, value: string, take: (typed: string) => void): ReactNode => {
    const done = ({ currentTarget }: { currentTarget: HTMLInputElement }): unknown =>
      currentTarget.value !== value && take(currentTarget.value);
    return (
      <Field
        key={label + value}
        label={label}
        type={type}
        step="any"
        defaultValue={value}
        onBlur={done}
        onKeyDown={(event) => event.key === "Enter" && done(event)}
      />
    );
  };
  if (cell.input?.type === "list" && isQuery(document, cell)) return <List document={document} cell={cell} />;
  if (cell.input?.type !== "date_range")
    return field(titleOf(cell), cell.input?.type === "number" ? "number" : "text", text, (typed) => set(cell, typed));
  const [from = "", to = ""] = text.split("..");
  const range = (start: string, end: string): void => set(cell, start || end ? `${start}..${end}` : "");
  return (
    <>
      {field(`${titleOf(cell)} from`, "date", from, (typed) => range(typed, to))}
      {field(`${titleOf(cell)} to`, "date", to, (typed) => range(from, typed))}
    </>
  );
}
