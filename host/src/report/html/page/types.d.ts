// The JSON that the host puts in the page. Its Rust types are in report/ and report/html/.

export type Protocol = "strict" | "paper";
export type Label = "CONFIRMED" | "PLAUSIBLE" | "FABRICATED";
export type Status = "scored" | "failed" | "unfinished";

export interface Means {
  scored: number;
  overall_score: number | null;
  detection_rate: number | null;
  fabrication_rate: number | null;
}

export interface Scores extends Means {
  interval: [number, number] | null;
  spread: { scores: number[] } | null;
}

export interface Group extends Record<Protocol, Means> {
  name: string;
  tasks: number;
}

export interface ContextSummary extends Group {
  mean_tokens: number | null;
  comments_located: number;
  comments_shown: number;
  shown_rate: number | null;
  failed_by_strategy: number;
  by_difficulty: Group[];
}

export type Findings<T> = Record<"precision" | "recall" | "f1" | "false_alarms_per_clean_task", T | null>;
export type Misses = Record<"not_shown" | "shown_not_raised" | "raised_not_matched" | "unknown", number>;

export interface Slice {
  name: string;
  recall: number | null;
}

export interface Entry extends Record<Protocol, Scores> {
  name: string;
  label: string;
  rank: number | null;
  command: boolean;
  /** These four are null where a public report withholds them. */
  failed: number | null;
  failed_by_strategy: number | null;
  unfinished: number | null;
  retries: number | null;
  findings: Findings<number>;
  findings_intervals: Findings<[number, number]>;
  benchmarks: { name: string; f1: number }[];
  misses: Misses | null;
  by_severity: Slice[];
  by_category: Slice[];
  shard: { index: number; count: number } | null;
  issues_per_review: number | null;
  words_per_issue: number | null;
  copied: { flagged: boolean } | null;
  per_review: { cost_usd: number | null; latency_ms: number | null } | null;
  by_context: ContextSummary[];
  by_language: Group[];
}

export interface Leaderboard {
  dataset: { name: string };
  tasks: number;
  contexts: string[];
  source: boolean;
  embedder: { name: string };
  judge: string;
  judge_detects_fabrication: boolean;
  access: string;
  entries: string[];
  differs: { condition: string }[];
  notes: { warning: boolean; text: string }[];
}

export interface Published {
  caption: string;
  models: { name: string; overall_score: number; detection_rate_on_a: number; fabrication_rate: number }[];
}

export interface Report {
  entries: Entry[];
  leaderboards: [Leaderboard, ...Leaderboard[]];
  ranked_by: string;
  published?: Published;
  ground_truth_hidden: boolean;
}

export interface TaskRow {
  id: string;
  title: string;
  difficulty: string | null;
  language: string | null;
  comments: number;
  clean: boolean;
  /** By the entry's name, and then by context. */
  scores: Record<string, Record<string, Record<Protocol, number | null> & { failed: boolean }>>;
}

export interface Remark {
  body: string;
  file: string | null;
  line: number | null;
  severity: string | null;
  category?: string;
}

export interface Issue extends Remark {
  index: number;
}

export interface Comment extends Remark {
  id: string;
  hunk: string | null;
  standing?: "optional" | "wrong";
}

export interface Verdict {
  issue: number;
  label: Label;
  comment: string | null;
  actionability: number;
  reasoning: string | null;
}

export interface Pair {
  issue: number;
  comment: string;
  similarity: number;
}

export interface Score {
  overall: number;
  recall: number;
  precision: number;
  alignment: number;
  actionability: number;
  efficiency: number;
  hallucination: number;
  redundancy: number;
  excess_plausible: number;
  fallback?: boolean;
  pairs: Pair[];
  optional?: Pair[];
  wrong?: Pair[];
  labels: Label[];
}

export interface Review extends Record<Protocol, Score | null> {
  entry: string;
  context: string;
  repeat: number;
  status: Status;
  blame?: "reviewer" | "strategy";
  cause?: string;
  issues: Issue[];
  verdicts: Verdict[];
  shown: { tokens: number; located: number; shown: number } | null;
  /** A place in the task's `texts`. */
  text: number | null;
}

export interface DiffFile {
  path: string;
  old_path: string | null;
  binary: boolean;
  added: number;
  removed: number;
  omitted_lines: number;
  /** Runs of lines. Each line is its sign, its old and new numbers, and its text. */
  hunks: { section: string; lines: [string, number | null, number | null, string][] }[];
}

export interface TaskDetail {
  description: string;
  /** Null when the run doesn't hold the task. */
  diff: { files: DiffFile[]; omitted_lines: number } | null;
  comments: Comment[];
  texts: string[];
  records: Review[];
}

/** One leaderboard under one protocol, which is all that a part of the page draws from. */
export interface View {
  board: Leaderboard;
  entries: Entry[];
  protocol: Protocol;
  /** The board's tasks, each with its place among the page's tasks. */
  tasks: (TaskRow & { place: number })[];
  rankedBy: string;
}
