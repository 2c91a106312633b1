import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { allPages, api, ok, type Schemas } from "../api/client";
import { words } from "../base/format";
import { levelsOf, parseDotted, samePath } from "../base/names";
import { useMay, useTenant } from "../shell/tenant";
import { DataTable } from "../ui/DataTable";
import { ChangeButton, DeleteButton } from "../ui/dialogs";
import { Choice, Field, type Form } from "../ui/forms";
import { Page, Tags } from "../ui/parts";
import { Empty, Loaded } from "../ui/states";
import { objectText } from "./privileges";

type Policy = Schemas["UpkeepPolicy"];

const switches = [
  "enabled",
  "auto_compact",
  "expire_snapshots",
  "remove_orphans",
  "compact",
  "rewrite_manifests",
] as const;
const numbers = [
  "interval_seconds",
  "max_snapshot_age_seconds",
  "min_snapshots_to_keep",
  "orphan_age_seconds",
  "min_input_files",
] as const;
const route = "/api/v1/tenants/{tenant}/upkeep/policies";

function usePolicies(): UseQueryResult<Policy[]> {
  const { reads, path } = useTenant();
  const all = (): Promise<Policy[]> =>
    allPages(
      (query) => api.GET(route, { params: { path, query } }),
      (page) => page.policies,
    );
  return useQuery(reads.of(["upkeep-policies"], all));
}

/** Without `on` it asks for a namespace. Only the fields that are edited are sent. */
export function EditUpkeep({ on, name, label }: { on?: Schemas["On"]; name: string; label: string }): ReactNode {
  const { path } = useTenant();
  const all = usePolicies().data;
  const own =
    on &&
    all?.find((each) => (on.table ? each.id === on.table : samePath(levelsOf(each.on), levelsOf(on)) && !each.on.table))
      ?.policy;
  const shown = (field: keyof Schemas["UpkeepFields"]): string => String(own?.[field] ?? "");
  const save = (form: Form): Promise<unknown> => {
    const edited = [...switches, ...numbers].filter((field) => form.text(field) !== shown(field));
    const fields = Object.fromEntries(
      edited.map((field) => [field, JSON.parse(form.text(field) || "null") as unknown]),
    );
    return ok(
      api.POST(route, {
        params: { path },
        body: { ...fields, on: on ?? { namespace: parseDotted(form.text("space")) } },
      }),
    );
  };
  return (
    all && (
      <ChangeButton
        label={label}
        name={on && `${label} for ${name}`}
        title={`Upkeep of ${name}`}
        verb="Save"
        act={save}
      >
        {!on && <Field label="Namespace" name="space" hint="Leave it empty for the whole tenant" />}
        <div className="pair">
          {switches.map((field) => (
            <Choice
              key={field}
              label={field === "enabled" ? "On a schedule" : words(field)}
              name={field}
              defaultValue={shown(field)}
              options={[
                ["", "as above it"],
                ["true", "yes"],
                ["false", "no"],
              ]}
            />
          ))}
          {numbers.map((field) => (
            <Field
              key={field}
              label={words(field)}
              name={field}
              type="number"
              min={0}
              placeholder="as above it"
              defaultValue={shown(field)}
            />
          ))}
        </div>
      </ChangeButton>
    )
  );
}

function Actions({ policy: { id, on } }: { policy: Policy }): ReactNode {
  const params = { path: { ...useTenant().path, id } };
  const target = on.table === undefined ? on : { table: id };
  return (
    useMay(target)("TABLE_WRITE_DATA") && (
      <>
        <EditUpkeep on={target} name={objectText(on)} label="Edit" />
        <DeleteButton
          name={`the policy of ${objectText(on)}`}
          act={() => ok(api.DELETE(`${route}/{id}`, { params }))}
        />
      </>
    )
  );
}

export function Upkeep(): ReactNode {
  return (
    <Page
      title="Upkeep policies"
      actions={useMay({})("TABLE_WRITE_DATA") && <EditUpkeep name="a namespace or the tenant" label="New policy" />}
    >
      <p className="muted">
        A table takes each setting from the nearest policy that has it. Its own is on its Health tab.
      </p>
      <Loaded query={usePolicies()}>
        {(policies) => (
          <DataTable
            label="Upkeep policies"
            rows={policies}
            keyOf={(row) => row.id}
            empty={
              <Empty title="No policies yet">New tables are compacted after writes, and nothing is expired.</Empty>
            }
            columns={[
              { title: "On", value: (row) => objectText(row.on) },
              {
                title: "Sets",
                cell: (row) => (
                  <Tags of={Object.entries(row.policy).map(([key, value]) => `${words(key)}: ${String(value)}`)} />
                ),
              },
              { title: "Actions", kind: "actions", cell: (row) => <Actions policy={row} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
