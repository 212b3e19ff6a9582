// Both TypeScript clients use a tool, a resource, a prompt, progress, cancellation and a question of the protocol app.
//
// Usage: features.ts STATELESS_URL SESSIONS_URL COMMAND...

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { connectV1, connectV2, type Connection, LEGACY, MODERN, type Target } from "./connect.ts";

const ANSWERS: Record<string, string | boolean> = { wood: "oak", sure: true };

async function untilJournalHas(client: Connection, event: string): Promise<void> {
  for (let tries = 0; tries < 1000; tries++) {
    const journal = (await client.call("journal", {})).structuredContent as { result: string[] };
    if (journal.result.includes(event)) return;
    await sleep(20);
  }
  assert.fail(`the journal never had "${event}"`);
}

async function exercise(label: string, client: Connection): Promise<void> {
  assert.ok((await client.toolNames()).includes("add"));
  assert.deepEqual((await client.call("add", { a: 2, b: 3 })).structuredContent, { sum: 5 });
  assert.equal((await client.call("add", { a: 2 })).isError, true);
  assert.deepEqual(
    (await client.call("report", {})).content.map((block) => block.type),
    ["text", "resource", "audio", "resource", "text"],
  );

  assert.match(JSON.stringify(await client.read("shop://tool/saw")), /The saw hangs on the wall/);
  assert.match(JSON.stringify(await client.prompt("advice", { wood: "pine", planks: "3" })), /3 planks/);

  const seen: number[] = [];
  await client.call("count", { to: 3, pause_ms: 50 }, { onprogress: ({ progress }) => seen.push(progress) });
  assert.deepEqual(seen, [1, 2, 3]);

  const abort = new AbortController();
  const waiting = assert.rejects(client.call("wait", { label }, { signal: abort.signal }));
  await untilJournalHas(client, `${label} began`);
  abort.abort();
  await waiting;
  await untilJournalHas(client, `${label} ended`);

  const built = await client.call("build", { item: "table" });
  assert.deepEqual(built.structuredContent, { result: { item: "table", count: null, wood: "oak", built: true } });
  await client.close();
  console.log(`ok: ${label}`);
}

const [stateless, sessions, ...command] = process.argv.slice(2);
const answer = (field: string) => ANSWERS[field];
const transports: [string, Target, Target][] = [
  ["stdio", command, command],
  ["http", sessions, stateless],
];
for (const [name, legacy, modern] of transports) {
  await exercise(`typescript 1.x, ${name}`, await connectV1(legacy, answer));
  await exercise(`typescript 2.x, ${name}, ${LEGACY}`, await connectV2(legacy, LEGACY, answer));
  await exercise(`typescript 2.x, ${name}, ${MODERN}`, await connectV2(modern, MODERN, answer));
}
