// Uses the streams and files of the test app with `fetch`. Usage: transfers.ts URL

import assert from "node:assert/strict";

const url: string = process.argv[2];

for (const accept of ["application/json", "application/x-ndjson", "text/csv"]) {
    const broken: Response = await fetch(`${url}/rows?count=3&then=fail`, { headers: { accept } });
    await assert.rejects(broken.text(), `a broken stream passed for a whole one as ${accept}`);
}

const feed: Response = await fetch(`${url}/feed?count=1`, { headers: { accept: "application/x-ndjson" } });
const reader = feed.body!.getReader();
assert.equal(new TextDecoder().decode((await reader.read()).value), "0\n");
await reader.cancel();

const form = new FormData();
form.append("file", new Blob(["a\r\n"], { type: "text/csv" }), "é.csv");
form.append("label", "last");
const echoed: unknown = await (await fetch(`${url}/echo`, { method: "POST", body: form })).json();
assert.deepEqual(echoed, { label: "last", file: { name: "é.csv", type: "text/csv", text: "a\r\n" } });

await fetch(`${url}/files/b`, { method: "PUT", body: "0123456789" });
assert.equal(await (await fetch(`${url}/files/b`, { headers: { range: "bytes=7-" } })).text(), "789");
console.log("fetch reads the streams and moves the files");
