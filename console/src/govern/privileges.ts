import type { Schemas } from "../api/client";
import { dotted, levelsOf } from "../base/names";

export type Level = "source" | "document" | "table" | "namespace" | "tenant";

const levels: Level[] = ["table", "namespace", "tenant"];

/** What each allows, and the smallest object that it can be granted on. */
export const privileges: Record<Schemas["Privilege"], readonly [string, Level]> = {
  TABLE_READ_DATA: ["Read rows", "table"],
  TABLE_READ_PROPERTIES: ["See a table and its metadata, but no rows", "table"],
  TABLE_WRITE_DATA: ["Read and write rows, and alter a table", "table"],
  TABLE_WRITE_PROPERTIES: ["Change a table’s schema, properties, labels and checks", "table"],
  TABLE_DROP: ["Drop and undrop tables", "table"],
  TABLE_CREATE: ["Create tables", "namespace"],
  NAMESPACE_CREATE: ["Create namespaces", "namespace"],
  NAMESPACE_DROP: ["Drop namespaces", "namespace"],
  CATALOG_MANAGE_CONTENT: ["Create, alter and drop, without reading or writing rows", "table"],
  CATALOG_MANAGE_ACCESS: ["Decide who has access", "table"],
  CONNECTION_MANAGE: ["Manage connections to foreign databases", "tenant"],
  ACT_AS: ["Act for a person, with the rights that both have", "tenant"],
  AUDIT_READ: ["Read the audit trail", "tenant"],
  DOCUMENT_READ: ["Open it as it is published. Its figures are read with the viewer’s own rights", "document"],
  DOCUMENT_WRITE: ["Edit and publish it", "document"],
};

export function grantableOn(level: Level): Schemas["Privilege"][] {
  if (level === "source") return ["TABLE_READ_DATA"];
  if (level === "document") return ["DOCUMENT_READ", "DOCUMENT_WRITE", "CATALOG_MANAGE_ACCESS"];
  const all = Object.keys(privileges) as Schemas["Privilege"][];
  return all.filter((privilege) => levels.slice(0, levels.indexOf(level) + 1).includes(privileges[privilege][1]));
}

export function levelOf(on: Schemas["On"]): Level {
  if (on.source !== undefined) return "source";
  if (on.document !== undefined) return "document";
  return on.table !== undefined ? "table" : levelsOf(on).length > 0 ? "namespace" : "tenant";
}

export function objectText(on: Schemas["On"]): string {
  if (on.source !== undefined) return `the source ${on.source}`;
  if (on.document !== undefined) return "a document";
  return dotted(levelsOf(on)) || "the whole tenant";
}

export function holderText(grant: Schemas["Grant"]): string {
  return grant.principal ?? (grant.group === undefined ? `role ${grant.role ?? ""}` : `group ${grant.group}`);
}
