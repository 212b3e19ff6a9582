// Decides whether a failed call is tried again, and when.

import type { ApiError } from "./errors.ts";
import type { Operation, Outgoing } from "./operation.ts";

/** A server that asks for a longer pause is not waited for. */
export const MAX_PAUSE = 60_000;

const WRONG_ADDRESS = ["no_capability", "other_app", "redirected", "unexpected_response"];

export function mayRetry(error: ApiError, operation: Operation, request: Outgoing): boolean {
  if (request.body instanceof ReadableStream) return false;
  // A server can send this reason too, about a call that it has made in turn.
  if (error.reason === "unreachable" && error.cause instanceof TypeError) return true;
  if (WRONG_ADDRESS.includes(error.reason ?? "") && error.status !== 429) return false;
  const mayPass = error.code === "unavailable" || error.code === "rate_limited";
  if (operation.takesKey) return mayPass || error.reason === "in_progress";
  return mayPass && (!operation.isCommand || operation.isIdempotent === true);
}

/** In milliseconds. `Retry-After` holds seconds or a date. */
export function pauseAfter(failures: number, retryAfter: string): number {
  const backoff = Math.min(250 * 2 ** failures, 8000) * (0.5 + Math.random() / 2);
  const asked = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Math.max(backoff, asked || 0);
}

export async function sleep(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}
