import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link, Navigate, useLocation } from "react-router";

import { ok, publicApi } from "../api/client";
import logo from "../shell/logo.svg";
import { Field, onSubmit } from "../ui/forms";
import { Loading, Notice } from "../ui/states";
import { leaveForProvider, returnFromProvider } from "./oidc";
import { finishSigningOut, isSigningOut, signInWithSecret } from "./session";

function Gate({ children }: { children: ReactNode }): ReactNode {
  return (
    <main className="gate">
      <title>Sign in · Carbon</title>
      <div className="card stack">
        <img src={logo} alt="" width={36} height={36} />
        <h1>Sign in to Carbon</h1>
        {children}
      </div>
    </main>
  );
}

/** It stands in for whichever view was asked for, so the address stays. */
export function SignIn({ hasExpired }: { hasExpired: boolean }): ReactNode {
  const { pathname, search } = useLocation();
  const providers = useQuery({ queryKey: ["providers"], queryFn: () => ok(publicApi.GET("/api/v1/sign-in")) });
  const attempt = useMutation({ mutationFn: (signIn: () => Promise<void>) => signIn() });
  const issuers = providers.data?.issuers ?? [];
  const leaving = useQuery({ queryKey: ["sign-out"], queryFn: finishSigningOut, retry: false });
  if (leaving.isPending && isSigningOut())
    return (
      <main className="gate">
        <Loading what="Signing out" />
      </main>
    );
  return (
    <Gate>
      {leaving.isError && (
        <Notice tone="bad">
          <p>This browser has signed out, but a copy of its token would still work. {leaving.error.message}</p>
          <button onClick={() => void leaving.refetch()}>Try again</button>
        </Notice>
      )}
      {attempt.error ? (
        <Notice tone="bad">{attempt.error.message}</Notice>
      ) : (
        hasExpired && <Notice>Your session has ended. Sign in again to go on.</Notice>
      )}
      {issuers.map((name) => (
        <button
          key={name}
          className="primary"
          onClick={() => attempt.mutate(() => leaveForProvider(name, pathname + search))}
        >
          Sign in with {name}
        </button>
      ))}
      {issuers.length > 0 && <p className="divider">or with a client secret</p>}
      <form
        className="stack"
        onSubmit={onSubmit((form) => attempt.mutate(() => signInWithSecret(form.text("id"), form.text("secret"))))}
      >
        <Field
          label="Client id"
          name="id"
          required
          autoFocus
          autoComplete="username"
          hint="As in admin, or tenant.name"
        />
        <Field label="Client secret" name="secret" type="password" required autoComplete="current-password" />
        <button className={issuers.length > 0 ? "" : "primary"} disabled={attempt.isPending}>
          Sign in
        </button>
      </form>
      <p className="muted">
        On a new server, sign in as <code>admin</code>. The server said where its secret is when it started.
      </p>
    </Gate>
  );
}

let returning: Promise<string> | undefined;

export function Callback(): ReactNode {
  const { search } = useLocation();
  // A code is good only once, however often this is drawn.
  const outcome = useQuery({
    queryKey: ["callback"],
    queryFn: () => (returning ??= returnFromProvider(new URLSearchParams(search))),
    retry: false,
  });
  if (outcome.isSuccess) return <Navigate to={outcome.data} replace />;
  return (
    <Gate>
      {outcome.isError ? (
        <>
          <Notice tone="bad">{outcome.error.message}</Notice>
          <Link to="/" replace>
            Start again
          </Link>
        </>
      ) : (
        <Loading what="Signing in" />
      )}
    </Gate>
  );
}
