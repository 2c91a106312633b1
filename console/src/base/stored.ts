import { useSyncExternalStore } from "react";

/** A value that the browser keeps, and that all its tabs share. If it refuses to, the value lasts as long as the page. */
export class Stored<T> {
  static readonly #all: Stored<unknown>[] = [];

  /** Removes each value whose key starts so, also those that this page has not read. */
  static forget(prefix: string): void {
    try {
      for (const key of Object.keys(localStorage)) if (key.startsWith(prefix)) localStorage.removeItem(key);
    } catch {
      // Storage is turned off.
    }
    for (const stored of Stored.#all) if (stored.key.startsWith(prefix)) stored.#publish(stored.fallback);
  }

  #value: T;
  readonly #listeners = new Set<() => void>();

  constructor(
    private readonly key: string,
    private readonly fallback: T,
  ) {
    this.#value = this.#read();
    Stored.#all.push(this);
    addEventListener("storage", (event) => {
      if (event.key === key || event.key === null) this.#publish(this.#read());
    });
  }

  readonly get = (): T => this.#value;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  set(value: T): void {
    try {
      localStorage.setItem(this.key, JSON.stringify(value));
    } catch {
      // Storage is full or turned off.
    }
    this.#publish(value);
  }

  #read(): T {
    try {
      return (JSON.parse(localStorage.getItem(this.key) ?? "null") as T | null) ?? this.fallback;
    } catch {
      return this.fallback;
    }
  }

  #publish(value: T): void {
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }
}

export function useStored<T>(stored: Stored<T>): T {
  return useSyncExternalStore(stored.subscribe, stored.get);
}
