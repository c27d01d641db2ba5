// Tries what a JavaScript plugin can do in the sandbox. probe.py is its twin.

import { addedLines, chat, cosine, embed, embedderName, HostError, setting } from "./reviewbox-sdk/index.js";
import { issues } from "./reviewbox-sdk/reply.js";

/** @type {import("./reviewbox-sdk/types.js").Reviewer} */
export async function review(context) {
  console.log(JSON.stringify(await parts[setting("try") ?? ""]?.(context)));
  return [{ body: "Tried 🦀.", file: "a.py", line: 1, severity: "P1", endLine: 2 }];
}

/** @type {Record<string, (context: import("./reviewbox-sdk/types.js").Context) => unknown>} */
const parts = {
  async world() {
    const [now, started] = [Date.now() / 1000, performance.now()];
    await new Promise((resolve) => setTimeout(resolve, 250));
    return { now, slept: (performance.now() - started) / 1000, random: Math.random(), uuid: crypto.randomUUID() };
  },
  services({ pullRequest }) {
    if (!pullRequest) throw new Error("there is no source");
    const path = "ledger/invoices.py";
    const [one, other] = embed(["same words", "same words"]);
    return {
      title: pullRequest.title,
      listed: pullRequest.listFiles("head", "ledger/inv"),
      grew: pullRequest.readFile("head", path).length > pullRequest.readFile("base", path).length,
      found: pullRequest.search("head", "def search_invoices").hits[0]?.line,
      outlined: pullRequest.outline("head", path)?.symbols.at(-1)?.startLine,
      missing: refusal(() => pullRequest.readFile("head", "nothing.py")),
      model: refusal(() => chat([{ role: "user", content: "Hello" }])),
      embedder: embedderName(),
      cosine: one && other && Math.round(cosine(one, other)),
    };
  },
  async post({ text }) {
    const body = JSON.stringify({ text, added: addedLines(text).length });
    const response = await fetch(setting("url") ?? "", { method: "POST", body });
    return { status: response.status, type: response.headers.get("content-type"), body: await response.json() };
  },
  fail() {
    console.log("about to fail");
    throw new RangeError("the probe gave up");
  },
  replies: () =>
    JSON.parse(setting("text") ?? "").map((/** @type {string} */ reply) => {
      try {
        return issues(reply).map(({ body }) => body);
      } catch (error) {
        return error instanceof Error && error.message;
      }
    }),
  diffs: () =>
    JSON.parse(setting("text") ?? "").map((/** @type {string} */ diff) => addedLines(diff).map(Object.values)),
};

/** @param {() => unknown} attempt */
function refusal(attempt) {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof HostError) return error.kind;
    throw error;
  }
}
