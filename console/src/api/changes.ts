import { type QueryClient, useMutation, type UseMutationResult, useQueryClient } from "@tanstack/react-query";
import { useRef } from "react";

/** Reads again all that is shown, except what never changes. */
export function refresh(client: QueryClient): Promise<void> {
  return client.invalidateQueries({ predicate: (query) => query.meta?.fixed !== true });
}

/**
 * A change, after which the page shows its outcome. One that fails may have been done in part. `send` does nothing while
 * the change is under way, or once it has succeeded if it is `once`.
 */
export function useChange<Input = void>(
  change: (input: Input) => Promise<unknown>,
  { once = false } = {},
): Change<Input> {
  const client = useQueryClient();
  const mutation = useMutation({ mutationFn: change, onSettled: () => refresh(client) });
  // A second click can come before the render that has `isPending`.
  const isSentRef = useRef(false);
  const send = (input: Input, onSuccess?: () => void): void => {
    if (isSentRef.current) return;
    isSentRef.current = true;
    mutation.mutateAsync(input).then(
      () => {
        isSentRef.current = once;
        onSuccess?.();
      },
      () => (isSentRef.current = false),
    );
  };
  return { ...mutation, send };
}

type Change<Input> = UseMutationResult<unknown, Error, Input> & {
  send: (input: Input, onSuccess?: () => void) => void;
};
