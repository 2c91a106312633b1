import { ApiError, send, throwIfRefused } from "../api/http";
import { randomText } from "../base/random";
import { Stored } from "../base/stored";

export interface Token {
  access_token: string;
  expires_in: number;
}

/** `id` is new for each sign-in, and lasts through renewals. */
type Session = { id: string; token: string; renewAt: number } | { id?: undefined; hasExpired: boolean };

export const session = new Stored<Session>("carbon.session", { hasExpired: false });

/** Starts the keys of the editor's tabs, which are one caller's. */
export const sheetsPrefix = "carbon.sheets.";
/** The id of the principal who signed in last. If their session expires, their tabs wait for them and nobody else. */
const lastCaller = new Stored<string | null>("carbon.caller", null);

/** Unlike a name, it does not pass to a new principal. */
function principalIdIn({ access_token }: Token): string {
  const claims = (access_token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/");
  return (JSON.parse(atob(claims)) as { sub: string }).sub;
}

export function currentToken(): string | undefined {
  const now = session.get();
  return now.id === undefined ? undefined : now.token;
}

export function begin(token: Token, id = randomText(9)): void {
  const caller = principalIdIn(token);
  if ((lastCaller.get() ?? caller) !== caller) Stored.forget(sheetsPrefix);
  lastCaller.set(caller);
  session.set({ id, token: token.access_token, renewAt: Date.now() + token.expires_in * 500 });
}

/** For work of many requests, which must not go on as whoever signs in next. The function throws once that is so. */
export function guardSession(): () => void {
  const { id } = session.get();
  return () => {
    if (session.get().id !== id) throw new Error("The session has ended.");
  };
}

let unrevoked: string | undefined;

/** The browser forgets the session at once, whether or not Carbon answers. The sign-in page then has it revoked. */
export function signOut(): void {
  unrevoked = currentToken();
  session.set({ hasExpired: false });
  Stored.forget(sheetsPrefix);
}

export function isSigningOut(): boolean {
  return unrevoked !== undefined;
}

export async function finishSigningOut(): Promise<null> {
  const token = unrevoked;
  if (token !== undefined) await post("revoke", { token }, AbortSignal.timeout(10_000));
  if (unrevoked === token) unrevoked = undefined;
  return null;
}

/** A late refusal of an earlier token ends nothing. */
export function expire(token: string): void {
  if (currentToken() === token) session.set({ hasExpired: true });
}

async function post(route: string, form: Record<string, string>, signal?: AbortSignal): Promise<Response> {
  // With credentials, the browser would answer a refusal with a password prompt of its own.
  const options: RequestInit = { method: "POST", body: new URLSearchParams(form), credentials: "omit", signal };
  // A revocation must arrive even if the tab is closed at once.
  const response = await send(new Request(`/api/iceberg/v1/oauth/${route}`, { ...options, keepalive: true }));
  await throwIfRefused(response);
  return response;
}

async function requestToken(form: Record<string, string>): Promise<Token> {
  return (await (await post("tokens", form)).json()) as Token;
}

export async function signInWithSecret(clientId: string, secret: string, id?: string): Promise<void> {
  begin(await requestToken({ grant_type: "client_credentials", client_id: clientId, client_secret: secret }), id);
}

/** Exchanges a token that is past half its life. A failure waits for the next call, or for the token's end. */
export async function renewIfDue(): Promise<void> {
  const due = session.get();
  if (due.id === undefined || Date.now() < due.renewAt) return;
  try {
    const token = await requestToken({
      grant_type: "urn:ietf:params:oauth:grant-type:token-exchange",
      subject_token: due.token,
    });
    if (currentToken() === due.token) begin(token, due.id);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
}
