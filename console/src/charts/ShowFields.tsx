import type { ReactNode } from "react";

import { words } from "../base/format";
import { isNumeric } from "../sql/statements";
import { Choice } from "../ui/forms";
import { type Column, type Show, suggested } from "./series";

const shapes = ["table", "number", "bar", "line", "area", "scatter", "pie"] as const;
const formats = ["number", "integer", "percent", "USD", "EUR", "GBP", "JPY"];

/** `inputs` are those that a click could set. */
export function ShowFields({
  columns,
  show,
  inputs = [],
  onChange,
}: {
  columns: Column[];
  show: Show;
  inputs?: string[];
  onChange: (show: Show) => void;
}): ReactNode {
  const names = columns.map(({ name }) => name);
  const numbers = columns.filter(isNumeric).map(({ name }) => name);
  const y = [show.y ?? []].flat();
  const isChart = show.as !== "table" && show.as !== "number";
  const pick = (
    label: string,
    field: "x" | "series" | "compare" | "format" | "filters",
    options: string[],
  ): ReactNode => (
    <Choice
      label={label}
      value={show[field] ?? ""}
      options={[["", "none"], ...new Set([...options, show[field] ?? []].flat())]}
      onChange={(event) => onChange({ ...show, [field]: event.target.value || undefined })}
    />
  );
  const reshape = (as: Show["as"]): void =>
    onChange({ ...(show.as === "table" && as !== "number" && suggested(columns, 0)), ...show, as });
  const toggle = (name: string): void =>
    onChange({ ...show, y: y.includes(name) ? y.filter((each) => each !== name) : [...y, name] });
  return (
    <div className="row wrap inline">
      <Choice
        label="Show as"
        value={show.as}
        options={shapes.map((shape) => [shape, words(shape)] as const)}
        onChange={(event) => reshape(event.target.value as Show["as"])}
      />
      {show.as !== "table" && pick(isChart ? "Across" : "Last by", "x", names)}
      {show.as !== "table" && (
        <span className="row wrap" role="group" aria-label="Values">
          {numbers.map((name, at) => (
            <label key={at}>
              <input type="checkbox" checked={y.includes(name)} onChange={() => toggle(name)} /> {name}
            </label>
          ))}
        </span>
      )}
      {show.as === "number" && show.x === undefined && pick("Compared with", "compare", numbers)}
      {isChart && show.as !== "pie" && pick("Series", "series", names)}
      {show.as !== "table" && pick("Format", "format", formats)}
      {(show.as === "bar" || show.as === "area") && (
        <label>
          <input
            type="checkbox"
            checked={show.stacked ?? false}
            onChange={(event) => onChange({ ...show, stacked: event.target.checked || undefined })}
          />{" "}
          stacked
        </label>
      )}
      {isChart && inputs.length > 0 && pick("A click sets", "filters", inputs)}
    </div>
  );
}
