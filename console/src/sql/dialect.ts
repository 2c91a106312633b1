import type { Schemas } from "../api/client";
import { opaqueNamespace } from "../api/iceberg";

/** What DuckDB does not take as a bare name. Spark takes nearly any. */
const reserved = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check collate
  collation column concurrently constraint create cross default deferrable desc describe distinct do else end except false
  fetch for foreign freeze from full glob grant group having ilike in initially inner intersect into is isnull join lambda
  lateral leading left like limit natural not notnull null offset on only or order outer overlaps pivot pivot_longer
  pivot_wider placing positional primary qualify references returning right select semi show similar some summarize
  symmetric table tablesample then to trailing true union unique unpack unpivot user using variadic verbose when where
  window with`.split(/\s+/),
);

export function quoted(engine: string, name: string): string {
  if (/^[a-z_][a-z0-9_]*$/.test(name) && !reserved.has(name)) return name;
  const quote = engine === "spark" ? "`" : '"';
  return quote + name.replaceAll(quote, quote + quote) + quote;
}

export function foreignInSql(engine: string, coordinate: readonly string[]): string {
  return coordinate.map((level) => quoted(engine, level)).join(".");
}

export function tableInSql(tenant: Schemas["Tenant"], table: Schemas["Table"]): string {
  const { engine } = tenant;
  let levels = [...table.namespace, table.name];
  if (engine !== "spark" && table.namespace.some((level) => level.includes("."))) {
    levels = [opaqueNamespace(tenant).join("."), table.id];
  } else if (engine !== "spark" && table.namespace.length > 2) {
    levels = [table.namespace.join("."), table.name];
  }
  return levels.map((level) => quoted(engine, level)).join(".");
}

export interface Piece {
  text: string;
  /** Where it starts in the whole. */
  from: number;
}

const lexemes = {
  duckdb: /--[^\n]*|\/\*|\b[eE]'(?:\\[^]|[^'\\])*'?|'[^']*'?|"[^"]*"?|`[^`]*`?|(\$\w*\$)[^]*?\1|\w+|\S/g,
  spark: /--[^\n]*|\/\*|\b[rR]'[^']*'?|'(?:\\[^]|[^'\\])*'?|"(?:\\[^]|[^"\\])*"?|`[^`]*`?|\w+|\S/g,
};

/** Such comments nest. */
function endOfComment(script: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0;) {
    const mark = marks.exec(script);
    if (!mark) return script.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}

/** Cut at each semicolon outside quotes and comments. `opening` has the first two lexemes that are no comments. */
export function pieces(engine: string, script: string): (Piece & { opening: string[] })[] {
  const next = new RegExp(engine === "spark" ? lexemes.spark : lexemes.duckdb);
  const found = [];
  let from = 0;
  let opening: string[] = [];
  for (let lexeme = next.exec(script); lexeme; lexeme = next.exec(script)) {
    if (lexeme[0] === "/*") {
      next.lastIndex = endOfComment(script, next.lastIndex);
    } else if (lexeme[0] === ";") {
      found.push({ text: script.slice(from, lexeme.index), from, opening });
      [from, opening] = [next.lastIndex, []];
    } else if (!lexeme[0].startsWith("--") && opening.length < 2) {
      opening.push(lexeme[0].toLowerCase());
    }
  }
  return [...found, { text: script.slice(from), from, opening }];
}

/** Without the space round them. A `BEGIN ATOMIC` block is one, up to the first END that directly follows a semicolon. */
export function statementsIn(engine: string, script: string): Piece[] {
  const found: Piece[] = [];
  let block: Piece | undefined;
  for (const { text, from, opening } of pieces(engine, script)) {
    if (block) {
      block.text += `;${text}`;
      if (opening[0] === "end") block = undefined;
    } else if (opening.length > 0) {
      found.push({ text, from });
      const schedulesBlock = opening[0] === "create" && /\bas\s+begin\s+atomic\b/i.test(text);
      if (opening.join(" ") === "begin atomic" || schedulesBlock) block = found.at(-1);
    }
  }
  return found.map(({ text, from }) => ({ text: text.trim(), from: from + text.length - text.trimStart().length }));
}

/** Of a `USE`, as the field Namespace takes it. */
export function namespaceUsedBy(statement: string): string | undefined {
  const typed =
    /^(?:\s|--[^\n]*\n|\/\*[^*]*\*\/)*use\s+(?:(?:schema|namespace|database)\s+)?((?:[\p{L}\p{N}_.]|"[^"]+"|`[^`]+`)+)$/iu.exec(
      statement,
    );
  return typed?.[1]?.replaceAll("`", '"');
}

/** Where in the statement an engine's message puts its error. Both engines count characters, and Spark's `pos` from 0. */
export function errorOffset(statement: string, message: string): number | undefined {
  const found = [...message.matchAll(/line (\d+),? (column|position|pos) (\d+)/g)].at(-1);
  if (!found) return undefined;
  const lines = statement.split("\n").slice(0, Number(found[1]));
  const column = Number(found[3]) - (found[2] === "pos" ? 0 : 1);
  return [
    ...lines.slice(0, -1),
    Array.from(lines.at(-1) ?? "")
      .slice(0, column)
      .join(""),
  ].join("\n").length;
}
