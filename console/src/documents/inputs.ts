import { useSearchParams } from "react-router";

import type { Schemas } from "../api/client";
import type { Cell } from "./model";

/** Of one input: its text, or for a range of dates `FROM..TO`. An empty one filters nothing. */
export interface Inputs {
  textOf: (input: Cell) => string;
  set: (input: Cell, text: string) => void;
  /** As the API takes them. */
  valuesOf: (inputs: Cell[]) => Record<string, string | Schemas["DateRange"]>;
}

function defaultOf({ input }: Cell): string {
  const value = input?.default ?? "";
  return typeof value === "object" ? `${value.from ?? ""}..${value.to ?? ""}` : String(value);
}

/** They are kept in the address, so that a link shows the same. */
export function useInputs(): Inputs {
  const [asked, ask] = useSearchParams();
  const textOf = (input: Cell): string => asked.get(input.name) ?? defaultOf(input);
  const valueOf = (input: Cell): string | Schemas["DateRange"] => {
    const [from, to] = textOf(input).split("..");
    return input.input?.type === "date_range" ? { from, to } : textOf(input);
  };
  return {
    textOf,
    set: (input, text) => {
      // The address itself, since the last render may be behind it.
      const next = new URLSearchParams(location.search);
      if (text === defaultOf(input)) next.delete(input.name);
      else next.set(input.name, text);
      ask(next);
    },
    valuesOf: (inputs) => Object.fromEntries(inputs.map((input) => [input.name, valueOf(input)])),
  };
}
