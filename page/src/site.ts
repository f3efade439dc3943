/** The collection's state, changing it, and telling the user how that went. */

import { computed, signal } from "@preact/signals";
import type { Status } from "./answers";
import { address, json } from "./api";
import { sentence } from "./words";

const BUSY_INTERVAL = 1500;
const IDLE_INTERVAL = 5000;
const MESSAGE_TIME = 8000;

export const status = signal<Status | undefined>(undefined);
export const outage = signal("");
export const canEdit = computed(() => status.value?.can_edit ?? false);

/** It rises when answers may be out of date. */
export const revision = signal(0);

function edition({ changes, can_edit }: Status): string {
  return `${changes} ${can_edit}`;
}

export async function refresh(): Promise<void> {
  try {
    const [before, now] = [status.peek(), await json<Status>(address("status"))];
    if (outage.peek() || (before && edition(before) !== edition(now))) revision.value++;
    if (JSON.stringify(before) !== JSON.stringify(now)) status.value = now;
    outage.value = "";
  } catch (error) {
    outage.value = sentence(error);
  }
}

export function followStatus(): void {
  let last = 0;
  const poll = async (): Promise<void> => {
    const { indexing, mapping } = status.peek() ?? {};
    const isBusy = indexing?.state !== "idle" || mapping?.state === "running";
    if (last === 0 || (!document.hidden && (isBusy || Date.now() - last > IDLE_INTERVAL))) {
      last = Date.now();
      await refresh();
    }
    setTimeout(() => void poll(), BUSY_INTERVAL);
  };
  void poll();
}

export interface Message {
  text: string;
  isError?: boolean;
  link?: { text: string; href: string };
}

export const message = signal<Message | undefined>(undefined);

/** An error stays until it is dismissed. */
export function tell(told: Message): void {
  message.value = told;
  if (told.isError) return;
  setTimeout(() => message.peek() === told && (message.value = undefined), MESSAGE_TIME);
}

let queue = Promise.resolve();

/** Does a change after those before it, and then brings the page up to date. */
export function act(work: () => Promise<unknown>): Promise<void> {
  const fail = (error: unknown): void => tell({ text: sentence(error), isError: true });
  queue = queue.then(work).then(undefined, fail).then(refresh);
  return queue;
}
