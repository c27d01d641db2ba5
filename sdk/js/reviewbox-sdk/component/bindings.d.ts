// What jco makes of plugin.wit, as far as this folder uses it.

declare module "#plugin" {
  export const review: import("../types.js").Reviewer;
  export const judge: import("../types.js").Judge;
  export const build: import("../types.js").Strategy;
}

declare module "reviewbox:plugin/settings@1.1.0" {
  export function get(key: string): string | undefined;
}

declare module "reviewbox:plugin/llm@1.1.0" {
  export function chat(request: string): string;
  export function chatAll(
    requests: string[],
  ): ({ tag: "ok"; val: string } | { tag: "err"; val: { tag: string; val: string } })[];
}

declare module "reviewbox:plugin/embed@1.1.0" {
  export function embed(texts: string[]): Float32Array[];
  export function name(): string;
}

declare namespace Wit {
  type Files = Pick<import("../types.js").PullRequest, "readFile" | "listFiles" | "search" | "outline">;
  type PullRequest = Files & Record<"title" | "description" | "language" | "diff", () => string>;
  type Remark = { id: string; body: string; file?: string; line?: number; severity?: string; extra: string };
  type Verdict = { label: { tag: string; val?: string }; actionability: number; reasoning: string; extra: string };

  interface Context {
    text(): string;
    pullRequest(): PullRequest | undefined;
  }

  interface GroundTruth {
    comments(): Remark[];
    review(): Remark[];
    pullRequest(): PullRequest;
    context(): string;
    sawOnlyContext(): boolean;
  }
}

/** Node.js has this, where the bundler's configuration runs. */
interface ImportMeta {
  dirname: string;
}
