/** Asking the server. */

import { type Parameters, encoded } from "./route";

/** The owner's link has the token. It leaves the address at once, so that no shared link has it. */
export function takeToken(): boolean {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const token = parameters.get("token");
  if (token === null) return false;
  sessionStorage.setItem("token", token.replace(/[^\w.-]/g, ""));
  parameters.delete("token");
  history.replaceState(null, "", `#${parameters}`);
  return true;
}

export function address(route: string, parameters: Parameters = {}): string {
  const query = encoded(parameters);
  return `/api/${route}${query && "?"}${query}`;
}

export async function request(to: string, init: RequestInit = {}): Promise<Response> {
  const [token, headers] = [sessionStorage.getItem("token"), new Headers(init.headers)];
  if (token) headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(to, { ...init, headers }).catch(() => {
    throw new Error("Gestus does not answer; it may have been stopped");
  });
  if (response.ok) return response;
  const refusal = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Error(refusal.error ?? response.statusText);
}

export async function json<T>(to: string, init?: RequestInit): Promise<T> {
  const text = await (await request(to, init)).text();
  return JSON.parse(text || "null") as T;
}

export function send<T>(method: string, to: string, body?: object): Promise<T> {
  const headers = { "content-type": "application/json" };
  return json(to, { method, headers, body: JSON.stringify(body) });
}

/** A correction can widen a crop, and the browser must not show the earlier one. */
export function cropAddress(figure: number, crop?: number[]): string {
  return address(`figures/${figure}/crop`, { of: crop?.join() });
}

export function previewAddress(image: number): string {
  return address(`images/${image}/preview`);
}
