const whole = new Intl.NumberFormat("en-US");
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const unknown = "–";

export function count(value: number | null | undefined): string {
  return value == null ? unknown : whole.format(value);
}

export function compact(value: number): string {
  return short.format(value);
}

/** As in "1 row" and "2 rows". */
export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function bytes(value: number | null | undefined): string {
  if (value == null) return unknown;
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), units.length - 1);
  return `${(value / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power] ?? ""}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 3_600_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 86_400_000 ? counted(Math.round(ms / 3_600_000), "hour") : counted(Math.round(ms / 86_400_000), "day");
}

export function ago(at: string): string {
  const ms = Date.now() - Date.parse(at);
  return ms < 60_000 ? "just now" : `${duration(ms)} ago`;
}

/** Writers choose their snapshots' times, so one may be no date at all. */
export function time(value: string | number): string {
  const date = new Date(value);
  return Number.isNaN(date.getTime()) ? String(value) : moment.format(date);
}

/** `could_not_run` and `FAILED` as people write them. */
export function words(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");
}
