import { useQuery, useQueryClient } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, Navigate, useNavigate, useSearchParams } from "react-router";

import { api, ok } from "../api/client";
import { dotted } from "../base/names";
import { useStored } from "../base/stored";
import { type InTenant, useTenant } from "../shell/tenant";
import { ChangeDialog } from "../ui/dialogs";
import { Loaded } from "../ui/states";
import { foreignInSql, tableInSql } from "./dialect";
import { type Sheet, Sheets } from "./sheets";
import { SheetView } from "./SheetView";
import { poll } from "./statements";
import { isSending, stopScript } from "./useRun";

/** The tab for what the address names, made if there is none. No address runs anything. */
async function sheetFor(within: InTenant, asked: URLSearchParams): Promise<Sheet> {
  const { path, reads, tenant } = within;
  const sheets = Sheets.of(within);
  const [tableId, savedId, statementId] = ["table", "saved", "statement"].map((key) => asked.get(key));
  const having = (isIt: (sheet: Sheet) => boolean, fields: Partial<Sheet>): Sheet =>
    sheets.open().find(isIt) ?? sheets.add(fields);
  if (tableId) {
    const table = await reads.table(tableId).queryFn();
    const text = `SELECT *\nFROM ${tableInSql(tenant, table)}\nLIMIT 1000`;
    return having((sheet) => sheet.text === text, { title: table.name, text });
  }
  const coordinate = asked.getAll("at");
  if (coordinate.length > 0) {
    const text = `SELECT *\nFROM ${foreignInSql(tenant.engine, coordinate)}\nLIMIT 1000`;
    return having((sheet) => sheet.text === text, { title: coordinate.at(-1), text });
  }
  if (savedId) {
    const saved = await ok(
      api.GET("/api/v1/tenants/{tenant}/sql/queries/{id}", { params: { path: { ...path, id: savedId } } }),
    );
    const fields = {
      title: saved.name,
      text: saved.statement,
      namespace: dotted(saved.namespace),
      savedId,
      savedVersion: saved.version,
    };
    return having(
      (sheet) => sheet.savedId === savedId && sheet.savedVersion === saved.version && sheet.text === saved.statement,
      fields,
    );
  }
  if (statementId) {
    const { statement: text, namespace } = await poll(path, statementId, 0);
    const fields = { text, namespace: dotted(namespace), statement: { id: statementId, from: 0, number: 1, of: 1 } };
    return having((sheet) => sheet.statement?.id === statementId && sheet.text.includes(text), fields);
  }
  return sheets.open().at(-1) ?? sheets.add();
}

function Opening({ asked }: { asked: URLSearchParams }): ReactNode {
  const within = useTenant();
  const query = useQuery({
    ...within.reads.of(["opening", asked.toString()], () => sheetFor(within, asked)),
    gcTime: 0,
  });
  return (
    <Loaded query={query}>{({ id }) => <Navigate to={within.links.page("sql/editor", { tab: id })} replace />}</Loaded>
  );
}

export default function Workbench(): ReactNode {
  const within = useTenant();
  const store = Sheets.of(within);
  const all = useStored(store);
  const sheets = all.filter(({ isClosed }) => !isClosed);
  const closed = all.findLast(({ isClosed }) => isClosed);
  const client = useQueryClient();
  const navigate = useNavigate();
  const [asked] = useSearchParams();
  const [closing, setClosing] = useState<Sheet>();
  const current = sheets.find(({ id }) => id === asked.get("tab"));
  if (!current) return <Opening asked={asked} />;

  const linkTo = (sheet: Sheet): string => within.links.page("sql/editor", { tab: sheet.id });
  const close = (sheet: Sheet): void => (isSending(client, sheet) ? setClosing(sheet) : store.close(sheet));
  const stopAndClose = async (sheet: Sheet): Promise<void> => {
    await stopScript(within, sheet.id);
    setClosing(undefined);
    store.close(store.get().find(({ id }) => id === sheet.id) ?? sheet);
  };
  const reopen = (sheet: Sheet): void => {
    store.update(sheet.id, { isClosed: false });
    void navigate(linkTo(sheet));
  };
  return (
    <div className="workbench">
      <title>{`${current.title} · Carbon`}</title>
      <h1 className="unseen">SQL editor</h1>
      <nav className="sheets" aria-label="Tabs">
        {sheets.map((sheet) => (
          <span key={sheet.id} className={sheet === current ? "current" : undefined}>
            <Link to={linkTo(sheet)} aria-current={sheet === current ? "page" : undefined}>
              {sheet.title}
            </Link>
            <button className="quiet icon" aria-label={`Close ${sheet.title}`} onClick={() => close(sheet)}>
              <X />
            </button>
          </span>
        ))}
        <button
          className="quiet icon"
          aria-label="New tab"
          title="New tab"
          onClick={() => void navigate(linkTo(store.add()))}
        >
          <Plus />
        </button>
        {closed && (
          <button className="quiet push" onClick={() => reopen(closed)}>
            Reopen {closed.title}
          </button>
        )}
      </nav>
      {closing && (
        <ChangeDialog
          title={`Close ${closing.title}?`}
          verb="Stop and close"
          isDangerous
          act={() => stopAndClose(closing)}
          onClose={() => setClosing(undefined)}
        >
          <p>It is still running. Its statement is canceled, and the rest of its script is not run.</p>
        </ChangeDialog>
      )}
      <SheetView key={current.id} sheet={current} />
    </div>
  );
}
