import { type QueryClient, useMutation, type UseMutationResult, useQueryClient } from "@tanstack/react-query";
import { useRef } from "react";

/** Reads again all that is shown, except what never changes. */
export function refresh(client: QueryClient): Promise<void> {
  return client.invalidateQueries({ predicate: (query) => query.meta?.fixed !== true });
}

/** A change, after which the page shows its outcome. One that fails may have been done in part. */
export function useChange<Input = void>(
  change: (input: Input) => Promise<unknown>,
): UseMutationResult<unknown, Error, Input> {
  const client = useQueryClient();
  return useMutation({ mutationFn: change, onSettled: () => refresh(client) });
}

type Once<Input> = UseMutationResult<unknown, Error, Input> & { send: (input: Input, onSuccess?: () => void) => void };

/** A change that is sent once, and again only if it has failed. */
export function useChangeOnce<Input extends object>(change: (input: Input) => Promise<unknown>): Once<Input> {
  const mutation = useChange(change);
  // A second click can come before the render that has `isPending`.
  const isSentRef = useRef(false);
  const send = (input: Input, onSuccess?: () => void): void => {
    if (isSentRef.current) return;
    isSentRef.current = true;
    mutation.mutateAsync(input).then(onSuccess, () => (isSentRef.current = false));
  };
  return { ...mutation, send };
}
