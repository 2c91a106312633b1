import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { api, ok, type Schemas } from "../api/client";
import { words } from "../base/format";
import { useParameter } from "../base/parameter";
import { useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton } from "../ui/dialogs";
import { Choice } from "../ui/forms";
import { Badge, Section, When } from "../ui/parts";
import { Loaded } from "../ui/states";
import { type Document, documentRoute } from "./model";

function Lines({ text, other, mark: Mark }: { text: string; other: string; mark: "del" | "ins" }): ReactNode {
  const shared = new Set(other.split("\n"));
  return (
    <pre>
      {text.split("\n").map((line, at) => (shared.has(line) ? `${line}\n` : <Mark key={at}>{`${line}\n`}</Mark>))}
    </pre>
  );
}

function Differences({ id, from, to }: { id: string; from: number; to: number }): ReactNode {
  const { reads, path } = useTenant();
  const params = { path: { ...path, id }, query: { from, to } };
  const query = useQuery({
    ...reads.of(["differences", id, from, to], () => ok(api.GET(`${documentRoute}/differences`, { params }))),
    meta: { fixed: true },
  });
  return (
    <Loaded query={query}>
      {({ differences }) =>
        differences.length === 0 ? (
          <p className="muted">They say the same.</p>
        ) : (
          differences.map(({ cell, change, before, after }) => (
            <section key={cell ?? ""} className="cell stack" aria-label={`${words(change)}: ${cell ?? "settings"}`}>
              <strong>
                {words(change)}: {cell ?? "the settings"}
              </strong>
              <div className="pair">
                <Lines text={before} other={after} mark="del" />
                <Lines text={after} other={before} mark="ins" />
              </div>
            </section>
          ))
        )
      }
    </Loaded>
  );
}

export function Versions({ document }: { document: Document }): ReactNode {
  const { reads, path } = useTenant();
  const [[from, setFrom], [to, setTo]] = [useParameter("from"), useParameter("to")];
  const params = { path: { ...path, id: document.id } };
  const query = useQuery(
    reads.of(["versions", document.id], () => ok(api.GET(`${documentRoute}/versions`, { params }))),
  );
  const restore = ({ version }: Schemas["DocumentVersion"]): ReactNode =>
    version !== document.version && (
      <ChangeButton
        label="Restore"
        name={`Restore version ${version}`}
        look="quiet"
        title={`Restore version ${version}?`}
        verb="Restore"
        act={() => ok(api.POST(`${documentRoute}/restore`, { params, body: { version } }))}
      >
        <p>It becomes the draft, as a new version. Readers see it once that is published.</p>
      </ChangeButton>
    );
  return (
    <Loaded query={query}>
      {({ versions }) => {
        const numbers = versions.map(({ version }) => String(version));
        const [earlier, later] = [from || (numbers[1] ?? numbers[0]), to || numbers[0]];
        return (
          <>
            <Section title="Difference">
              <div className="row wrap inline">
                <Choice
                  label="From version"
                  value={earlier}
                  options={numbers}
                  onChange={(event) => setFrom(event.target.value)}
                />
                <Choice
                  label="To version"
                  value={later}
                  options={numbers}
                  onChange={(event) => setTo(event.target.value)}
                />
              </div>
              <Differences id={document.id} from={Number(earlier)} to={Number(later)} />
            </Section>
            <DataTable
              label="Versions"
              rows={versions}
              keyOf={(row) => row.version}
              isLog
              columns={[
                {
                  title: "Version",
                  cell: (row) => (
                    <>
                      {row.version} {row.published && <Badge tone="good">Published</Badge>}
                    </>
                  ),
                },
                { title: "By", value: (row) => row.author },
                { title: "When", cell: (row) => <When at={row.time} /> },
                { title: "Actions", kind: "actions", cell: restore },
              ]}
            />
          </>
        );
      }}
    </Loaded>
  );
}
