import type { EditorView } from "@codemirror/view";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { Play, Square } from "lucide-react";
import { type ReactNode, useRef } from "react";

import { api, ok, type Schemas } from "../api/client";
import { ApiError } from "../api/http";
import { count } from "../base/format";
import { dotted, parseDotted } from "../base/names";
import { useTenant } from "../shell/tenant";
import { ChangeButton } from "../ui/dialogs";
import { Choice, Field, type Form } from "../ui/forms";
import { Empty, Failure, Loaded, Loading, Notice } from "../ui/states";
import { Completer } from "./completion";
import { errorOffset, statementsIn } from "./dialect";
import { Editor } from "./Editor";
import { Result } from "./Result";
import { type Sheet, Sheets } from "./sheets";
import type { Statement } from "./statements";
import { useRun } from "./useRun";

const rowLimits = [1000, 100_000, 1_000_000, 10_000_000];
const timeZones = ["UTC", ...Intl.supportedValuesOf("timeZone").filter((name) => name.includes("/"))];

function Save({ sheet }: { sheet: Sheet }): ReactNode {
  const within = useTenant();
  const { path } = within;
  const save = async (form: Form): Promise<void> => {
    const body = {
      name: form.text("name"),
      statement: sheet.text,
      namespace: parseDotted(sheet.namespace),
      version: sheet.savedVersion,
    };
    const create = (): Promise<Schemas["SavedQuery"]> =>
      ok(api.POST("/api/v1/tenants/{tenant}/sql/queries", { params: { path }, body }));
    const replace = (id: string): Promise<Schemas["SavedQuery"]> =>
      ok(api.PUT("/api/v1/tenants/{tenant}/sql/queries/{id}", { params: { path: { ...path, id } }, body })).catch(
        (error: unknown) => {
          if (error instanceof ApiError && error.status === 404) return create();
          throw error;
        },
      );
    const { id, version } = await (sheet.savedId && body.name === sheet.title ? replace(sheet.savedId) : create());
    Sheets.of(within).update(sheet.id, { savedId: id, savedVersion: version, title: body.name });
  };
  return (
    <ChangeButton label="Save" title="Save the query" verb="Save" act={save}>
      <Field
        label="Name"
        name="name"
        required
        defaultValue={sheet.title}
        onFocus={(event) => event.target.select()}
        hint={sheet.savedId ? "With another name, it is saved as a new query." : "Only you see it, in any browser."}
      />
    </ChangeButton>
  );
}

/** Only while the statement still stands where it was run. */
function faultIn(sheet: Sheet, statement: Statement | undefined): { at: number; message: string } | undefined {
  const message = statement?.status.error?.message;
  if (!message || !sheet.statement || !sheet.text.startsWith(statement.statement, sheet.statement.from))
    return undefined;
  return { at: sheet.statement.from + (errorOffset(statement.statement, message) ?? 0), message };
}

function Progress({ number, of, isRunning }: { number: number; of: number; isRunning: boolean }): ReactNode {
  const before =
    number === 1 ? "" : number === 2 ? " The one before it succeeded." : ` The ${number - 1} before it succeeded.`;
  const isCutShort = !isRunning && number < of;
  return (
    of > 1 && (
      <Notice tone={isCutShort ? "warn" : "plain"}>
        This is statement {number} of {of}.{before}
        {isCutShort && " The rest were not run."}
      </Notice>
    )
  );
}

export function SheetView({ sheet }: { sheet: Sheet }): ReactNode {
  const within = useTenant();
  const { engine } = within.tenant;
  const client = useQueryClient();
  const viewRef = useRef<EditorView>(null);
  const { rowLimit = 1_000_000 } = sheet;
  const spaces = useQuery(within.reads.children([])).data ?? [];
  const run = useRun(sheet);
  const update = (fields: Partial<Sheet>): void => Sheets.of(within).update(sheet.id, fields);

  const start = (): void => {
    if (!viewRef.current) return;
    const { doc, selection } = viewRef.current.state;
    const { from, to } = selection.main.empty ? { from: 0, to: doc.length } : selection.main;
    run.start(
      statementsIn(engine, doc.sliceString(from, to)).map((piece) => ({ ...piece, from: from + piece.from })),
      rowLimit,
    );
  };
  const fault = faultIn(sheet, run.last?.data);
  const goTo = (anchor: number): void => {
    viewRef.current?.dispatch({ selection: { anchor }, scrollIntoView: true });
    viewRef.current?.focus();
  };
  return (
    <>
      <div className="toolbar row wrap inline">
        {/* Apart, so that the second click of two on Run cannot cancel. */}
        <button
          className="primary"
          aria-keyshortcuts="Control+Enter"
          title="Ctrl+Enter"
          aria-disabled={run.isRunning}
          onClick={(event) => event.detail < 2 && start()}
        >
          <Play /> Run
        </button>
        {run.isRunning && (
          <button onClick={run.stop}>
            <Square /> Cancel
          </button>
        )}
        <Field
          label="Namespace"
          placeholder="none"
          value={sheet.namespace}
          suggestions={spaces.map(({ name }) => dotted([name]))}
          onChange={(event) => update({ namespace: event.target.value })}
        />
        <Choice
          label="Rows at most"
          value={rowLimit}
          options={rowLimits.map((limit) => [String(limit), count(limit)])}
          onChange={(event) => update({ rowLimit: Number(event.target.value) })}
        />
        <Field
          label="Time zone"
          placeholder="UTC"
          size={14}
          value={sheet.timeZone ?? ""}
          suggestions={timeZones}
          onChange={(event) => update({ timeZone: event.target.value })}
        />
        <span className="push">
          <Save sheet={sheet} />
        </span>
      </div>
      <Editor
        key={engine}
        engine={engine}
        text={sheet.text}
        viewRef={viewRef}
        fault={fault}
        onRun={start}
        onChange={(text) => update({ text })}
        complete={new Completer(client, within, parseDotted(sheet.namespace)).complete}
      />
      <section className="result" aria-label="Result">
        {run.error && <Failure error={run.error} />}
        {sheet.statement && !sheet.unanswered && <Progress {...sheet.statement} isRunning={run.isRunning} />}
        {sheet.unanswered ? (
          run.isRunning ? (
            <Loading what="Sending" />
          ) : (
            <Notice tone="warn">
              <p>
                Statement {sheet.unanswered.number} of {sheet.unanswered.of} may have run: its answer did not come.
                {sheet.unanswered.number < sheet.unanswered.of && " Those after it were not run."}
              </p>
              <p>Sending it again is safe. If it has run, you get that outcome, and if not it runs now.</p>
              <button onClick={run.settle}>Send it again</button>
            </Notice>
          )
        ) : run.last ? (
          <Loaded query={run.last}>
            {(statement) => (
              <Result
                key={statement.statement_id}
                statement={statement}
                timeZone={sheet.timeZone}
                place={fault && { line: sheet.text.slice(0, fault.at).split("\n").length, goTo: () => goTo(fault.at) }}
              />
            )}
          </Loaded>
        ) : (
          <Empty title="Nothing has run in this tab">
            Run takes the selection, or else each statement in turn, in the dialect of {engine}. Ctrl+Space completes
            names.
          </Empty>
        )}
      </section>
    </>
  );
}
