import { BadgeCheck, Pencil } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "react-router";

import { api, ok, type Schemas } from "../api/client";
import { count, words } from "../base/format";
import type { Path } from "../base/names";
import { useTenant } from "../shell/tenant";
import { ChangeButton } from "../ui/dialogs";
import { betweenCommas, Choice, Field, type Form, LongField } from "../ui/forms";
import { Badge, Tags } from "../ui/parts";

export interface Labels {
  description: string | null;
  tags: string[];
  owners?: string[];
}

export function rowsText({ rows, rows_are_upper_bound }: Schemas["Table"]["facts"]): string {
  return (rows !== null && rows_are_upper_bound ? "≤ " : "") + count(rows);
}

export function Tier({ of }: { of: { claim: string; verified: boolean } | null }): ReactNode {
  if (!of) return null;
  return (
    <Badge tone={of.verified ? "good" : "warn"}>
      {of.verified && <BadgeCheck />}
      {words(of.claim)}, {of.verified ? "verified" : "unverified"}
    </Badge>
  );
}

/** The way from the tenant down to a namespace. */
export function Crumbs({ space, isForeign }: { space: Path; isForeign?: boolean }): ReactNode {
  const { tenant, links } = useTenant();
  return (
    <nav className="crumbs" aria-label="Breadcrumbs">
      <Link to={links.home}>{tenant.name}</Link>
      {space.map((level, at) => (
        <Fragment key={at}>
          {" "}
          /{" "}
          <Link to={links[isForeign ? "foreign" : "space"](space.slice(0, at + 1))}>
            <bdi>{level}</bdi>
          </Link>
        </Fragment>
      ))}
    </nav>
  );
}

export function Description({ of, children }: { of: Labels; children?: ReactNode }): ReactNode {
  const owners = of.owners ?? [];
  if (!of.description && of.tags.length + owners.length === 0 && !children) return null;
  return (
    <div className="row wrap">
      <p className={of.description ? "message" : "muted"}>{of.description ?? "No description yet."}</p>
      <Tags of={of.tags} />
      {owners.length > 0 && <span className="muted">Owned by {owners.join(", ")}</span>}
      {children}
    </div>
  );
}

interface EditProps {
  on: Schemas["On"];
  /** What they are labels of, for the title. */
  name: string;
  labels: Labels;
  column?: string;
  /** Given for what can claim one. */
  tier?: "bronze" | "silver" | "gold" | "none";
}

/** An item with a comma in it comes back from the field in pieces, and is unchanged while they are all there. */
function listEdit(before: string[], typed: string[]): { added: string[]; removed: string[] } {
  const kept = before.filter((item) => betweenCommas(item).every((piece) => typed.includes(piece)));
  const pieces = kept.flatMap(betweenCommas);
  return {
    added: typed.filter((item) => !pieces.includes(item)),
    removed: before.filter((item) => !kept.includes(item)),
  };
}

export function EditLabels({ on, name, labels, column, tier }: EditProps): ReactNode {
  const { path } = useTenant();
  // Only what was edited is sent, with what it replaces, so that nobody else's change is overwritten.
  const save = (form: Form): Promise<unknown> => {
    const [tags, owners] = [
      listEdit(labels.tags, form.list("tags")),
      listEdit(labels.owners ?? [], form.list("owners")),
    ];
    const description = labels.description ?? "";
    const isDescribed = form.text("description") !== description.replace(/\r\n?/g, "\n").trim();
    const isTiered = form.optional("tier") !== tier;
    const body = {
      on,
      column,
      description: isDescribed ? form.text("description") : undefined,
      add_tags: tags.added,
      remove_tags: tags.removed,
      ...(labels.owners && { add_owners: owners.added, remove_owners: owners.removed }),
      tier: isTiered ? (form.text("tier") as typeof tier) : undefined,
      expected: { description: isDescribed ? description : undefined, tier: isTiered ? tier : undefined },
    };
    return ok(api.POST("/api/v1/tenants/{tenant}/labels", { params: { path }, body }));
  };
  return (
    <ChangeButton
      label={<Pencil />}
      name={`Describe ${name}`}
      look="quiet"
      title={`Describe ${name}`}
      verb="Save"
      act={save}
    >
      <LongField label="Description" name="description" defaultValue={labels.description ?? ""} />
      <Field label="Tags" name="tags" defaultValue={labels.tags.join(", ")} hint="With commas between them" />
      {labels.owners && (
        <Field
          label="Owners"
          name="owners"
          defaultValue={labels.owners.join(", ")}
          hint="Whom to ask. Being an owner grants nothing."
        />
      )}
      {tier && (
        <Choice
          label="Tier"
          name="tier"
          defaultValue={tier}
          options={["none", "bronze", "silver", "gold"]}
          hint="It is verified while the table passes its checks."
        />
      )}
    </ChangeButton>
  );
}
