import type { ReactNode } from "react";
import { Link } from "react-router";

import type { Schemas } from "../api/client";
import type { Metadata } from "../api/iceberg";
import { counted } from "../base/format";
import { useMay, useTenant } from "../shell/tenant";
import { Code, type Pairs, Properties, Section, When } from "../ui/parts";
import { WithMetadata } from "./restricted";

function partitioning(metadata: Metadata): string {
  const fields =
    metadata["partition-specs"]?.find((spec) => spec["spec-id"] === metadata["default-spec-id"])?.fields ?? [];
  return fields.map(({ name, transform }) => `${name} (${transform})`).join(", ") || "None";
}

function tableFacts({ usage }: Schemas["Table"], metadata: Metadata): Pairs {
  const current = metadata.refs?.main?.["snapshot-id"];
  return [
    ["Current snapshot", current === undefined ? "None" : <code>{current}</code>],
    ["Partitioned by", partitioning(metadata)],
    [
      "Used by",
      `${counted(usage?.statements ?? 0, "statement")}, ${counted(usage?.plans ?? 0, "plan")} and ${counted(usage?.reported_scans ?? 0, "reported scan")}`,
    ],
  ];
}

/** A restricted reader has no key to the table's own files. */
function places(table: Schemas["Table"], metadata: Metadata): Pairs {
  if (table.restricted) return [["Location of your rows", <code>{metadata.location}</code>]];
  return [
    ["Location", <code>{table.location}</code>],
    ["Metadata file", <code>{table.metadata_location}</code>],
  ];
}

export function Details({ table }: { table: Schemas["Table"] }): ReactNode {
  const { links } = useTenant();
  const mayAudit = useMay({})("AUDIT_READ");
  return (
    <WithMetadata table={table}>
      {(metadata) => {
        const texts =
          metadata.versions?.find((each) => each["version-id"] === metadata["current-version-id"])?.representations ??
          [];
        const properties = Object.entries(metadata.properties ?? {});
        return (
          <>
            <Properties
              items={[
                ["Id", <code>{table.id}</code>],
                ["Created", <When at={table.created_at} />],
                ["Format version", metadata["format-version"]],
                ...(table.kind === "table" ? tableFacts(table, metadata) : []),
                ...places(table, metadata),
              ]}
            />
            {mayAudit && (
              <p>
                <Link to={links.page("govern/audit", { object: table.id })}>
                  See all that was done to it in the audit trail
                </Link>
              </p>
            )}
            {texts.map(({ dialect, sql }) => (
              <Section key={dialect} title={`Definition for ${dialect}`}>
                <Code text={sql} what="the definition" />
              </Section>
            ))}
            {properties.length > 0 && (
              <Section title="Properties">
                <Properties items={properties} />
              </Section>
            )}
          </>
        );
      }}
    </WithMetadata>
  );
}
