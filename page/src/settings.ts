/** What this browser remembers. */

import { type Signal, signal } from "@preact/signals";

function kept(name: string, initial: string): Signal<string> {
  const setting = signal(localStorage.getItem(name) ?? initial);
  setting.subscribe((value) => localStorage.setItem(name, value));
  return setting;
}

export const skeletons = kept("skeletons", "on");

/** "light", "dark", or nothing for the system's. */
export const theme = kept("theme", "");

/** Of the postures' names. */
export const language = kept("language", "en");

/** The set that figures are saved into. */
export const workingSet = kept("set", "");

/** Who votes in a study: a random name. */
export const participant = kept(
  "participant",
  crypto.getRandomValues(new Uint32Array(3)).join("-"),
);
