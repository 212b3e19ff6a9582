// A job that the server has stored.

import { ApiError, type ErrorJson } from "./errors.ts";
import type { Int64 } from "./json.ts";
import { sleep } from "./retry.ts";

/** How far a job has come. */
export interface Progress {
  done: Int64;
  total?: Int64;
  message?: string;
}

export interface WaitOptions {
  onProgress?: ((progress: Progress) => void) | undefined;
  /** Ends the wait, and not the job. */
  signal?: AbortSignal | undefined;
}

export interface JobJson {
  id: string;
  status: string;
  progress?: Progress;
  questions?: { key: string }[];
  result?: unknown;
  error?: ErrorJson;
}

type CallJobs = (name: "get" | "answer" | "cancel", input: object, signal?: AbortSignal) => Promise<JobJson>;

/** A job that the server has stored. It goes on if this program ends. */
export class JobHandle<T> {
  readonly id: string;
  readonly #callJobs: CallJobs;

  constructor(id: string, callJobs: CallJobs) {
    this.id = id;
    this.#callJobs = callJobs;
  }

  /** Waits for the result. It throws the job's error, or `input_required` if it asks a question. You can wait again. */
  async wait({ onProgress, signal }: WaitOptions = {}): Promise<T> {
    // The server answers at once when the job ends, but not when it makes progress.
    const input = { id: this.id, wait: onProgress ? "500ms" : "20s" };
    for (let reported = ""; ; await sleep(50, signal)) {
      const { status, progress, questions, result, error } = await this.#callJobs("get", input, signal);
      const latest = `${progress?.done} ${progress?.total} ${progress?.message}`;
      if (progress && latest !== reported) onProgress?.(progress);
      reported = latest;
      if (status === "succeeded") return (result ?? null) as T;
      if (error) throw new ApiError(error);
      if (questions?.length) {
        const message = `the job waits for an answer to ${questions.map(({ key }) => `\`${key}\``).join(", ")}`;
        throw new ApiError({ code: "input_required", message, data: { questions } });
      }
    }
  }

  /** Answers its questions, by key. `null` declines one. */
  async answer(answers: Record<string, unknown>): Promise<void> {
    await this.#callJobs("answer", { id: this.id, answers });
  }

  /** Signals it to cancel. A job that is running may still succeed. */
  async cancel(): Promise<void> {
    await this.#callJobs("cancel", { id: this.id });
  }
}
