/** Answers for components, kept up to date. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { address, json } from "./api";
import type { Parameters } from "./route";
import { language } from "./settings";
import { revision } from "./site";
import { sentence } from "./words";

/** So many answers are kept, which makes Back instant. */
const KEPT = 120;

/** A request that is no longer wanted gets so long to finish, so that results follow a drag. */
const GRACE = 400;

const answers = new Map<string, Promise<unknown>>();
revision.subscribe(() => answers.clear());

/** Those who ask for the same share one request. */
export function ask<T>(route: string, parameters: Parameters = {}): Promise<T> {
  const to = address(route, { ...parameters, language: language.peek() });
  const answer = answers.get(to) ?? json(to);
  answers.delete(to);
  answers.set(to, answer);
  answer.catch(() => answers.delete(to));
  if (answers.size > KEPT) answers.delete(answers.keys().next().value ?? "");
  return answer as Promise<T>;
}

export interface Loaded<T> {
  /** The latest, which may be that of an earlier key. */
  data?: T;
  error?: string;
  /** Whether it is an earlier key's. A change to the collection is taken in silently. */
  isStale: boolean;
}

/** What `load` gives, again for each new key or change to the collection, one request at a time. */
export function useLoaded<T>(key: string | undefined, load: () => Promise<T>): Loaded<T> {
  const [state, setState] = useState<{ key?: string; data?: T; error?: string }>({});
  const turns = useRef({ wanted: 0, shown: 0, free: Promise.resolve() }).current;
  useLayoutEffect(() => {
    const turn = ++turns.wanted;
    const show = (outcome: typeof state): void => {
      if (turn > turns.shown) setState({ key, ...outcome });
      turns.shown = Math.max(turn, turns.shown);
    };
    turns.free = turns.free.then(async () => {
      if (turn !== turns.wanted) return;
      if (key === undefined) return show({});
      const done = load().then(
        (data) => show({ data }),
        (error: unknown) => show({ error: sentence(error) }),
      );
      await Promise.race([done, new Promise((resolve) => setTimeout(resolve, GRACE))]);
    });
  }, [key, revision.value, language.value]);
  return key === undefined ? { isStale: false } : { ...state, isStale: state.key !== key };
}

/** With no route, nothing is asked. */
export function useAnswer<T>(route: string | undefined, parameters: Parameters = {}): Loaded<T> {
  return useLoaded(route && address(route, parameters), () => ask<T>(route ?? "", parameters));
}
