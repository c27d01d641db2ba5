// A plugin is a module that exports `review`, `judge` or `build`.

export type Reviewer = (context: Context) => Issue[] | Promise<Issue[]>;
/** Returns one verdict per issue, in order. It is called once per review. */
export type Judge = (issues: Issue[], truth: GroundTruth) => Verdict[] | Promise<Verdict[]>;
/** `budget` is in tokens of four characters. A text over it fails the record. */
export type Strategy = (pullRequest: PullRequest, budget?: number) => string | Promise<string>;

export interface Context {
  /** The text that the context strategy built. */
  text: string;
  /** There only when the operator granted `source`. */
  pullRequest?: PullRequest;
}

export interface Issue {
  body: string;
  file?: string;
  /** In the new file, counted from 1. */
  line?: number;
  endLine?: number;
  /** P0 (the worst), P1 or P2. */
  severity?: string;
}

export interface Comment extends Omit<Issue, "endLine"> {
  /** Opaque. */
  id: string;
  /** The code that was commented on, as a diff hunk. */
  hunk?: string;
}

export interface GroundTruth {
  comments: Comment[];
  pullRequest: PullRequest;
  /** The text that the reviewer was shown. Empty for a review made outside reviewbox. */
  context: string;
  /** Whether that text is all that the reviewer was given. */
  sawOnlyContext: boolean;
}

export interface Verdict {
  label: "confirmed" | "plausible" | "fabricated";
  /** From 1 (nothing to act on) to 5 (says where, why and what to do). */
  actionability: number;
  /** For a confirmed issue, the id of the comment that raises the same concern. */
  comment?: string;
  reasoning?: string;
  /** Stored with the verdict. */
  extra?: Record<string, unknown>;
}

export type Revision = "base" | "head";

/** Its methods throw a `HostError` of the kind `not-found`, `not-text`, `too-large`, `unavailable` or `other`. */
export interface PullRequest {
  title: string;
  description: string;
  language: string;
  diff: string;
  readFile(at: Revision, path: string): string;
  /** The sorted paths that begin with `prefix`. */
  listFiles(at: Revision, prefix?: string): string[];
  /** The lines that match a regular expression, by path and then line. `maxHits` is 100 unless given. */
  search(at: Revision, pattern: string, prefix?: string, maxHits?: number): Search;
  /** Undefined when the host has no grammar for the file's language. */
  outline(at: Revision, path: string): Outline | undefined;
}

export interface Search {
  hits: { path: string; line: number; text: string }[];
  truncated: boolean;
}

export interface Outline {
  language: string;
  /** `kind` is `function`, `class` or `import`. `depth` is how many symbols enclose this one. */
  symbols: { kind: string; name: string; signature: string; startLine: number; endLine: number; depth: number }[];
  hasErrors: boolean;
}

export interface Line {
  path: string;
  /** In the new file, counted from 1. */
  number: number;
  /** Without the `+`. */
  text: string;
}

/** The change to one file. An added file has no old path, and a deleted one no new path. */
export interface FileDiff {
  path: string;
  oldPath?: string;
  newPath?: string;
  status: "added" | "deleted" | "modified" | "renamed" | "copied";
  isBinary: boolean;
  added: Line[];
}

/** Something malformed, at a line of the text. */
export interface Problem {
  line: number;
  kind:
    | "short-hunk"
    | "long-hunk"
    | "bad-hunk-header"
    | "no-file-header"
    | "no-hunks"
    | "combined"
    | "word-diff"
    | "changed-twice";
}

/** A change that the text names and doesn't show. */
export interface Unseen {
  path: string;
  kind: "binary" | "submodule" | "unmerged" | "one-sided" | "large-file" | "named";
}

export interface Diff {
  files: FileDiff[];
  /** The first hundred. With any, the files may be read only in part. */
  problems: Problem[];
  unseen: Unseen[];
}

/** A message in the chat-completions shape. */
export interface Message {
  role: string;
  content?: unknown;
  [key: string]: unknown;
}

export interface Reply {
  text: string;
  /** Has any `tool_calls` and reasoning. To go on with the conversation, send it back unchanged. */
  message: Message;
  isCutOff: boolean;
  /** Why the model or a content filter refused to answer, if one did. */
  refusal?: string;
  /** The text. Throws a `reply.RefusedError` for a refusal, and a `reply.ReplyError` if it was cut off. */
  wholeText(): string;
  /** All the issues that the model wrote, among any thought, prose and fences. Throws a `reply.ReplyError`. */
  issues(): Issue[];
  /** The one array or object that the model wrote, of any form. Throws a `reply.ReplyError`. */
  json(): unknown;
}

/** Where the services go: the real host in a component, or a fake one. */
export interface Host {
  setting(key: string): string | undefined;
  chat(request: string): string;
  chatAll(requests: string[]): (string | import("./host.js").HostError)[];
  embed(texts: string[]): Float32Array[];
  embedderName(): string;
}
