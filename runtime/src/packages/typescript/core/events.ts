// Reads the server-sent events of a stream.

import { ApiError, connectionLost, type ErrorJson, parseResponse } from "./errors.ts";

export async function* itemsOf(pieces: AsyncIterable<Uint8Array>, isCommand: boolean | undefined): AsyncGenerator<unknown> {
  const decoder = new TextDecoder();
  let [unfinished, name, hasEnded] = ["", "", false];
  for await (const piece of pieces) {
    const lines = decoder.decode(piece, { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (!line.startsWith("data:")) name = line.startsWith("event:") ? line.slice(6).trim() : "";
      else if (name === "error") throw new ApiError(parseResponse(line.slice(5)) as ErrorJson);
      else if (name === "end") hasEnded = true;
      else if (!name) yield parseResponse(line.slice(5));
    }
  }
  if (!hasEnded) throw connectionLost("the stream ended early", isCommand);
}
