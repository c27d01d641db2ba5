-- Read by SQLite and PostgreSQL alike. Times are seconds since 1970, and money is US dollars.
-- A released migration is never edited: the database keeps its checksum.

-- One row. Every change begins by raising the revision, which makes changes take turns.
CREATE TABLE board (
    revision BIGINT NOT NULL,
    settings TEXT
);
INSERT INTO board (revision) VALUES (0);

CREATE TABLE teams (
    name TEXT PRIMARY KEY,
    -- The name in lower case.
    folded TEXT NOT NULL UNIQUE,
    -- NULL once revoked.
    token_digest TEXT UNIQUE,
    -- NULL stands for the board's own quota.
    per_day BIGINT,
    max_cost DOUBLE PRECISION,
    chosen TEXT
);

CREATE TABLE submissions (
    id TEXT PRIMARY KEY,
    number BIGINT NOT NULL UNIQUE,
    -- Empty for a baseline.
    team TEXT NOT NULL,
    name TEXT NOT NULL,
    folded TEXT NOT NULL UNIQUE,
    digest TEXT NOT NULL,
    source TEXT,
    state TEXT NOT NULL,
    reason TEXT,
    hidden BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    queued_at BIGINT NOT NULL,
    ended_at BIGINT,
    ended_revision BIGINT NOT NULL DEFAULT 0,
    round BIGINT NOT NULL,
    started BIGINT NOT NULL DEFAULT 0,
    go BIGINT NOT NULL DEFAULT 1,
    -- When the queue is to be given this go. NULL once it has it.
    due_at BIGINT,
    stalls BIGINT NOT NULL DEFAULT 0,
    holder TEXT,
    done BIGINT NOT NULL DEFAULT 0,
    total BIGINT NOT NULL DEFAULT 0,
    spent DOUBLE PRECISION NOT NULL DEFAULT 0,
    held DOUBLE PRECISION NOT NULL DEFAULT 0,
    edition BIGINT NOT NULL DEFAULT 1,
    -- The entry in its run folder that the leaderboard shows, and that entry's score.
    entry TEXT,
    score DOUBLE PRECISION NOT NULL DEFAULT 0,
    UNIQUE (team, digest)
);
CREATE INDEX submissions_due ON submissions (due_at);
CREATE INDEX submissions_state ON submissions (state);

CREATE TABLE outcomes (
    submission TEXT PRIMARY KEY REFERENCES submissions (id) ON DELETE CASCADE,
    outcome TEXT NOT NULL
);

CREATE TABLE audit (
    number BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL
);
