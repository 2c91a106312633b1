import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { QueryClient } from "@tanstack/react-query";

import { hasChildren, type Read } from "../api/reads";
import { onForeign, type Path, pathOf } from "../base/names";
import type { InTenant } from "../shell/tenant";
import { pieces, quoted } from "./dialect";

const name = /(?:[\p{L}_][\p{L}\p{N}_]*|"(?:[^"]|"")+"|`(?:[^`]|``)+`)/u.source;
const typed = new RegExp(`((?:${name}\\.)*)(["\`]?[\\p{L}\\p{N}_]*)$`, "u");
const table = `(${name}(?:\\.${name})*)(?=(?:\\s+(?:as\\s+)?(${name}))?)`;
// After a comma only within a FROM, whose list so far has no other clause's word.
const inFrom = "(?<=\\bfrom\\b(?:(?!\\b(?:select|where|group|order|having)\\b)[^;]){0,600}),\\s*";
const mentions = new RegExp(`(?:\\b(?:from|join|into|update|table|using|describe)\\s+|(?=,)${inFrom})${table}`, "giu");
const commonTables = new RegExp(`(${name})\\s+as\\s*\\(\\s*(?:select|from|values|with)\\b`, "giu");

const isSame = (a?: string, b?: string): boolean => a !== undefined && a.toLowerCase() === b?.toLowerCase();

function levelsIn(text: string): string[] {
  return [...text.matchAll(new RegExp(name, "gu"))].map(([level]) => {
    const quote = level.charAt(0);
    return /["`]/.test(quote) ? level.slice(1, -1).replaceAll(quote + quote, quote) : level;
  });
}

/** Offers namespaces and tables, and the columns of the tables that the statement names. It asks only for those. */
export class Completer {
  constructor(
    private readonly client: QueryClient,
    private readonly within: InTenant,
    /** Where a name alone is looked for. */
    private readonly space: Path,
  ) {}

  readonly complete = async (context: CompletionContext): Promise<CompletionResult | null> => {
    const { state, pos } = context;
    if (/Comment|String/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;
    const [, qualifier = "", start = ""] =
      typed.exec(state.sliceDoc(Math.max(state.doc.lineAt(pos).from, pos - 600), pos)) ?? [];
    if (!qualifier && !start && !context.explicit) return null;

    const statement =
      pieces(this.within.tenant.engine, state.doc.toString()).findLast(({ from }) => from <= pos)?.text ?? "";
    const tables = [...statement.matchAll(mentions)].map(([, path = "", alias = ""]) => ({
      path: levelsIn(path),
      alias: levelsIn(alias)[0],
    }));
    const levels = levelsIn(qualifier);
    const isDeep = this.within.tenant.engine !== "spark" && levels.length > 2;
    const meant = tables.filter(
      ({ path, alias }) =>
        levels.length === 0 || (levels.length === 1 && [alias, path.at(-1)].some((each) => isSame(each, levels[0]))),
    );
    const lists = await Promise.all([
      ...meant.map(({ path }) => this.#columns(path)),
      this.#children(levels),
      ...(levels.length === 0 && this.space.length > 0 ? [this.#children(this.space)] : []),
    ]);
    const quote = /^["`]/.exec(start)?.[0] ?? "";
    const own = [...statement.matchAll(commonTables)].map(([, each = ""]) =>
      this.#option(levelsIn(each)[0] ?? "", "table", "from WITH", 1),
    );
    const options = [...lists.flat(), ...(levels.length === 0 ? own : [])].map((option) => ({
      ...option,
      label: quote + option.label,
      displayLabel: quote ? option.label : undefined,
    }));
    // DuckDB takes three parts at most, so the levels go into one pair of quotes.
    const asOnePart = (option: Completion): Completion => ({
      ...option,
      apply: (editor, _, from, to) => {
        const insert = `${quoted("duckdb", levels.join("."))}.${quoted("duckdb", option.displayLabel ?? option.label)}`;
        const first = from - qualifier.length;
        editor.dispatch({ changes: { from: first, to, insert }, selection: { anchor: first + insert.length } });
      },
    });
    return {
      from: pos - start.length,
      options: options.map((option) => (isDeep && option.type !== "namespace" ? asOnePart(option) : option)),
      validFor: /^["`]?[\p{L}\p{N}_]*$/u,
    };
  };

  #option(label: string, type: string, detail: string, boost: number): Completion {
    return { label, type, detail, boost, apply: quoted(this.within.tenant.engine, label) };
  }

  /** A name that is half typed is often no name at all, which is no error here. */
  #fetch<T>(read: Read<T>): Promise<T | undefined> {
    return this.client.query({ ...read, staleTime: 30_000, retry: false }).catch(() => undefined);
  }

  /** Each level is found in the one above, so that no request is made for what is not there. */
  async #exists(space: Path): Promise<boolean> {
    if (space.length === 0) return true;
    const siblings = (await this.#exists(space.slice(0, -1)))
      ? await this.#fetch(this.within.reads.children(space.slice(0, -1)))
      : [];
    return siblings?.some((child) => hasChildren(child.kind) && child.name === space.at(-1)) ?? false;
  }

  async #children(space: Path): Promise<Completion[]> {
    const children = (await this.#exists(space)) ? await this.#fetch(this.within.reads.children(space)) : [];
    return (children ?? []).map((child) => this.#option(child.name, child.kind, child.kind.replace("_", " "), 1));
  }

  async #columns(path: Path): Promise<Completion[]> {
    const named = { namespace: path.length > 1 ? path.slice(0, -1) : this.space, name: path.at(-1) ?? "" };
    const found = (await this.#children(named.namespace)).find(
      ({ label, type = "" }) => isSame(label, named.name) && !hasChildren(type),
    );
    if (!found) return [];
    named.name = found.label;
    if (found.type === "foreign_table") {
      const mirrored = await this.#fetch(this.within.reads.foreign(onForeign(pathOf(named))));
      return (mirrored?.columns ?? []).map((column) => this.#option(column.name, "column", column.type, 2));
    }
    const table = await this.#fetch(this.within.reads.named(named));
    const columns = table && (await this.#fetch(this.within.reads.columns(table.id)));
    const isNested = (column: string): boolean =>
      columns?.some((outer) => column.startsWith(`${outer.name}.`)) ?? false;
    return (columns ?? [])
      .filter((column) => !isNested(column.name))
      .map((column) => this.#option(column.name, "column", column.type, 2));
  }
}
