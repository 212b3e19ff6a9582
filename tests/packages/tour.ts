// The TypeScript client of the archive, as a user would write it. Usage: tour.ts URL

import assert from "node:assert/strict";
import { openAsBlob, readFileSync } from "node:fs";
import { ApiError, Client } from "archive-client";

const client = new Client(process.argv[2] ?? "");

const file = new File([await openAsBlob(import.meta.filename)], "tour.ts");
assert.equal((await client.documents.attach({ id: 1, file })).name, "tour.ts");
assert.equal(await (await client.documents.download({ id: 1 })).text(), readFileSync(import.meta.filename, "utf8"));

const titles: string[] = [];
for await (const document of client.documents.listAll({ limit: 1 })) titles.push(document.title);
assert.deepEqual(titles, ["Lease of the flat", "Lease, page two"]);

const ids: number[] = [];
for await (const document of client.documents.export()) ids.push(document.id);
assert.deepEqual(ids, [1, 2]);

const job = await client.documents.reindex();
assert.equal((await job.wait()).documents, 3);

await assert.rejects(client.documents.get({ id: 9 }), (error) => error instanceof ApiError && error.code === "not_found");
