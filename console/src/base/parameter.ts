import { useSearchParams } from "react-router";

/** One value in the address's query, or "" if it has none. Setting it keeps the others. */
export function useParameter(name: string): [string, (value: string) => void] {
  const [asked, ask] = useSearchParams();
  const set = (value: string): void =>
    ask([...[...asked].filter(([key]) => key !== name), ...(value ? [[name, value] as [string, string]] : [])]);
  return [asked.get(name) ?? "", set];
}
