import type { Schemas } from "../api/client";
import { randomText } from "../base/random";
import { Stored } from "../base/stored";
import { sheetsPrefix } from "../session/session";
import type { InTenant } from "../shell/tenant";

/** A tab of the editor. The browser keeps it, for one caller in one tenant, until they sign out. */
export interface Sheet {
  id: string;
  title: string;
  text: string;
  /** As typed, with dots. */
  namespace: string;
  savedId?: string;
  /** Of the saved query, as this tab last had it. */
  savedVersion?: number;
  /** It is kept to be reopened. */
  isClosed?: boolean;
  rowLimit?: number;
  /** As typed. Without one it is UTC. */
  timeZone?: string;
  /** The last that was run, where it began in the text, and which of how many in its script it was, from 1. */
  statement?: { id: string; from: number; number: number; of: number };
  /** One that has been sent, and whose answer has not come. */
  unanswered?: {
    key: string;
    request: Schemas["NewStatement"];
    sentAt: number;
    from: number;
    number: number;
    of: number;
  };
}

const mostClosed = 20;

export class Sheets extends Stored<Sheet[]> {
  static readonly #all = new Map<string, Sheets>();

  static of({ me, tenant }: InTenant): Sheets {
    const key = `${sheetsPrefix}${tenant.id}.${me.client_id}`;
    const sheets = Sheets.#all.get(key) ?? new Sheets(key, []);
    Sheets.#all.set(key, sheets);
    return sheets;
  }

  open(): Sheet[] {
    return this.get().filter(({ isClosed }) => !isClosed);
  }

  add(fields: Partial<Sheet> = {}): Sheet {
    let number = 1;
    while (this.open().some(({ title }) => title === `Query ${number}`)) number++;
    const sheet = { id: randomText(6), title: `Query ${number}`, text: "", namespace: "", ...fields };
    this.set([...this.get(), sheet]);
    return sheet;
  }

  update(id: string, fields: Partial<Sheet>): void {
    this.set(this.get().map((sheet) => (sheet.id === id ? { ...sheet, ...fields } : sheet)));
  }

  /** The last few that have any text are kept, the newest last. */
  close(sheet: Sheet): void {
    const closed = [
      ...this.get().filter(({ isClosed }) => isClosed),
      ...(sheet.text.trim() ? [{ ...sheet, isClosed: true }] : []),
    ];
    this.set([...this.open().filter(({ id }) => id !== sheet.id), ...closed.slice(-mostClosed)]);
  }
}
