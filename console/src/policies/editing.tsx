import { useQuery } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";

import { api, ok, type Schemas } from "../api/client";
import { type AnyTable, isForeignTable, onTable } from "../api/reads";
import { parseDotted } from "../base/names";
import { useScreens, useTenant } from "../shell/tenant";
import { ChangeButton, DeleteButton } from "../ui/dialogs";
import { Boxes, Choice, Field, type Form, LongField } from "../ui/forms";
import { Loading, Notice } from "../ui/states";
import { type Policy, titleOf } from "./rules";

type Action = Schemas["MaskAction"];

const route = "/api/v1/tenants/{tenant}/policies";

const actions: Record<Action, string> = {
  "mask-alphanum": "Text, with x for letters and n for digits",
  "show-first-4": "Text, masked but for its first four characters",
  "show-last-4": "Text, masked but for its last four characters",
  "truncate-to-month": "A date or timestamp, as the start of its month",
  "truncate-to-year": "A date or timestamp, as the start of its year",
  "sha-256-global": "Text, bytes or an integer, as a digest without salt",
  "keyed-hash":
    "Text, bytes or an integer, as a digest under the tenant’s key: it joins within the tenant, and no guess can be confirmed",
  "mask-to-fixed-value": "The same value in every row",
  "replace-with-null": "Null, in a column that is optional",
};

/** A tag's policy may have none. */
function MaskChoice({ label, first, mayBeNone }: { label: string; first?: Action; mayBeNone?: boolean }): ReactNode {
  const [action, setAction] = useState<Action | "">(first ?? (mayBeNone ? "" : "mask-alphanum"));
  return (
    <Choice
      label={label}
      name="action"
      value={action}
      options={[...(mayBeNone ? [["", "None"] as const] : []), ...Object.keys(actions)]}
      hint={action ? actions[action] : undefined}
      onChange={(event) => setAction(event.target.value as Action | "")}
    />
  );
}

function ColumnMasks({ table, masks }: { table: AnyTable; masks: Schemas["Mask"][] }): ReactNode {
  const columns = useQuery(useTenant().reads.columnNames(table)).data ?? [];
  const [rows, setRows] = useState<{ key: number; mask?: Schemas["Mask"] }[]>(
    masks.map((mask, key) => ({ key, mask })),
  );
  return (
    <>
      {rows.map(({ key, mask }, at) => (
        <div key={key} className="mask">
          <Field
            label={`Column ${at + 1}`}
            name="column"
            required
            defaultValue={mask?.column ?? ""}
            hint={mask?.column === null ? "It was dropped. Name another, or remove the mask." : undefined}
            suggestions={columns}
          />
          <MaskChoice label={`Mask ${at + 1}`} first={mask?.action} />
          <button
            type="button"
            className="quiet icon"
            aria-label={`Remove mask ${at + 1}`}
            onClick={() => setRows(rows.toSpliced(at, 1))}
          >
            <X />
          </button>
        </div>
      ))}
      <div>
        <button type="button" onClick={() => setRows([...rows, { key: (rows.at(-1)?.key ?? 0) + 1 }])}>
          <Plus /> Mask a column
        </button>
      </div>
    </>
  );
}

/** One who manages a single table may not list the roles, and types their names. */
function ExemptRoles({ before }: { before: string[] }): ReactNode {
  const roles = useQuery(useTenant().reads.roles());
  const [hasAny, setHasAny] = useState(before.length > 0);
  const screens = useScreens();
  if (roles.isPending) return <Loading />;
  return (
    <>
      {roles.data ? (
        <div onChange={(event) => setHasAny(event.currentTarget.querySelector(":checked") !== null)}>
          <input type="hidden" name="has-roles" value="yes" />
          <Boxes
            label="Exempt roles"
            name="roles"
            options={[...new Set([...roles.data.map(({ name }) => name), ...before])]}
            ticked={before}
          />
        </div>
      ) : (
        <Field
          label="Exempt roles"
          name="typed-roles"
          defaultValue={before.join(", ")}
          hint="With commas between them"
          onChange={(event) => setHasAny(/[^\s,]/.test(event.target.value))}
        />
      )}
      {!hasAny && (
        <Notice tone="warn">
          No role is exempt, so it restricts everyone, admins and you included, and nobody can{" "}
          {screens ? "alter, overwrite or drop" : "write to"} a table that it falls on.
        </Notice>
      )}
    </>
  );
}

/** `table` is absent for a tag's policy. */
function RuleFields({ table, policy }: { table?: AnyTable; policy?: Policy }): ReactNode {
  const functions = "attribute('name'), current_user(), current_groups() and is_member('group')";
  const lookup = "region IN (SELECT region FROM acl.regions WHERE person = current_user())";
  const screens = useScreens();
  return (
    <>
      <Field
        label="Name"
        name="name"
        defaultValue={policy?.name ?? ""}
        hint="Optional. Readers see it when they are refused."
      />
      <LongField
        label="Row filter"
        name="filter"
        className="sql"
        rows={2}
        spellCheck={false}
        defaultValue={policy?.row_filter_text ?? ""}
        hint={`A condition in SQL, or empty for all rows. ${table ? "" : "The tag stands for the column. "}It can use ${functions}, and look the reader up in a mapping table: ${lookup}`}
      />
      {table ? (
        <ColumnMasks table={table} masks={policy?.masks ?? []} />
      ) : (
        <MaskChoice label="Mask" first={policy?.masks[0]?.action} mayBeNone />
      )}
      <ExemptRoles before={policy?.except_roles ?? []} />
      {!(table && isForeignTable(table)) && (
        <Field
          label="Staleness, in seconds"
          name="staleness"
          type="number"
          min={0}
          required
          defaultValue={policy?.max_staleness_seconds ?? 0}
          hint={`How long after a commit a projection may give older rows. With 0 its readers wait. Only ${screens ? "" : "Spark and "}outside engines read projections.`}
        />
      )}
    </>
  );
}

/** Undefined if the roles were left alone, or never shown. */
function rolesIn(form: Form, before: string[]): string[] | undefined {
  if (!form.has("has-roles") && (!form.has("typed-roles") || form.text("typed-roles") === before.join(", ")))
    return undefined;
  const roles = form.has("has-roles") ? form.ticked("roles") : form.list("typed-roles");
  return roles.every((role) => before.includes(role)) && before.every((role) => roles.includes(role))
    ? undefined
    : roles;
}

/**
 * Only what was edited is sent, so a filter that was set as an expression is not rewritten from its text, and the
 * writers of a derived policy stay exempt.
 */
function rulesIn(form: Form, before?: Policy): Schemas["PolicyUpdate"] {
  const edited = <T,>(now: T, was: T): T | undefined => (JSON.stringify(now) === JSON.stringify(was) ? undefined : now);
  const columns = form.all("column");
  const masks = (form.all("action").filter(Boolean) as Action[]).map((action, at) => ({ column: columns[at], action }));
  const masksBefore = (before?.masks ?? []).map(({ column, action }) => ({
    column: before?.tag === null ? (column ?? undefined) : undefined,
    action,
  }));
  // A text area gives back each line break as a line feed.
  const filterBefore = before?.row_filter_text?.replaceAll(/\r\n?/g, "\n");
  return {
    name: edited(form.text("name"), before?.name ?? ""),
    row_filter: edited<string | true>(form.optional("filter") ?? true, filterBefore ?? true),
    masks: edited(masks, masksBefore),
    except_roles: rolesIn(form, before?.except_roles ?? []),
    max_staleness_seconds: form.has("staleness")
      ? edited(Number(form.text("staleness")), before?.max_staleness_seconds)
      : undefined,
  };
}

export function NewTablePolicy({ table }: { table: AnyTable & { name: string } }): ReactNode {
  const { path } = useTenant();
  const create = (form: Form): Promise<unknown> =>
    ok(api.POST(route, { params: { path }, body: { on: onTable(table), ...rulesIn(form) } }));
  return (
    <ChangeButton label="New policy" look="primary" title={`New policy on ${table.name}`} verb="Create" act={create}>
      <RuleFields table={table} />
    </ChangeButton>
  );
}

export function NewTagPolicy(): ReactNode {
  const { path } = useTenant();
  const create = (form: Form): Promise<unknown> => {
    const on = form.text("namespace") ? { namespace: parseDotted(form.text("namespace")) } : {};
    return ok(api.POST(route, { params: { path }, body: { on, tag: form.text("tag"), ...rulesIn(form) } }));
  };
  return (
    <ChangeButton label="New policy on a tag" look="primary" title="New policy on a tag" verb="Create" act={create}>
      <div className="pair">
        <Field label="Tag" name="tag" required hint="It holds for each column that has it" />
        <Field label="Namespace" name="namespace" hint="Empty for the whole tenant" />
      </div>
      <RuleFields />
    </ChangeButton>
  );
}

export function PolicyActions({ policy }: { policy: Policy }): ReactNode {
  const params = { path: { ...useTenant().path, policy: policy.id } };
  const title = titleOf(policy);
  const reach = policy.tag !== null && (
    <p>
      It holds in every table that has a column with the tag <strong>{policy.tag}</strong>
      {policy.object_id === null ? "." : ", within its namespace."}
    </p>
  );
  return (
    <>
      <ChangeButton
        label="Edit"
        name={`Edit ${title}`}
        look="quiet"
        title={`Edit ${title}`}
        verb="Save"
        act={(form) => ok(api.PATCH(`${route}/{policy}`, { params, body: rulesIn(form, policy) }))}
      >
        {reach}
        {policy.except_writers.length > 0 && (
          <Notice>
            If you change its filter, its masks or its exempt roles, it restricts {policy.except_writers.join(", ")}{" "}
            too, who copied only what they saw.
          </Notice>
        )}
        <RuleFields
          table={policy.tag === null ? { id: policy.object_id ?? "", on: policy.on } : undefined}
          policy={policy}
        />
      </ChangeButton>
      <DeleteButton name={title} act={() => ok(api.DELETE(`${route}/{policy}`, { params }))}>
        {reach}
        <p>From their next request on, its readers see the rows and values that it hides now.</p>
      </DeleteButton>
    </>
  );
}
