// Joins a plugin to the bindings that jco generates. Each role's module is a component's entry.

import { embed, name } from "reviewbox:plugin/embed@1.1.0";
import { chat, chatAll } from "reviewbox:plugin/llm@1.1.0";
import { get } from "reviewbox:plugin/settings@1.1.0";
import { HostError, setHost } from "../host.js";

/**
 * Turns an exception into an error that the host shows, with the stack in the log.
 * @template T
 * @param {() => Promise<T>} plugin
 */
export async function call(plugin) {
  setHost({
    setting: get,
    chat: (request) => ask("the model call failed", () => chat(request)),
    chatAll: (requests) =>
      chatAll(requests).map((it) => (it.tag === "ok" ? it.val : new HostError(it.val.tag, it.val.val))),
    embed: (texts) => ask("embedding failed", () => embed(texts)),
    embedderName: name,
  });
  try {
    return await plugin();
  } catch (error) {
    console.error(error instanceof Error ? `${error}\n${error.stack}` : error);
    // The bindings return a thrown string as the error, and trap on an `Error`.
    throw String(error);
  }
}

/**
 * @param {Wit.PullRequest} handle
 * @returns {import("../types.js").PullRequest}
 */
export function pullRequest(handle) {
  return {
    title: handle.title(),
    description: handle.description(),
    language: handle.language(),
    diff: handle.diff(),
    readFile: (at, path) => ask(path, () => handle.readFile(at, path)),
    listFiles: (at, prefix = "") => ask(prefix, () => handle.listFiles(at, prefix)),
    search: (at, pattern, prefix = "", maxHits = 100) =>
      ask(pattern, () => handle.search(at, pattern, prefix, maxHits)),
    outline: (at, path) => ask(path, () => handle.outline(at, path)),
  };
}

/**
 * @template T
 * @param {string} subject What to say when the host gives no reason.
 * @param {() => T} request
 */
function ask(subject, request) {
  try {
    return request();
  } catch (error) {
    const { payload } = /** @type {{ payload?: string | { tag: string, val?: string } }} */ (error);
    if (payload === undefined) throw error;
    if (typeof payload === "string") throw new HostError("other", payload);
    throw new HostError(payload.tag, payload.val ?? subject);
  }
}
