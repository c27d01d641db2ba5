-- A database as the first schema left it, with one team.
CREATE TABLE board_migrations (
    version BIGINT PRIMARY KEY,
    description TEXT NOT NULL,
    installed_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL,
    checksum BLOB NOT NULL,
    execution_time BIGINT NOT NULL
);
INSERT INTO board_migrations (version, description, success, execution_time, checksum) VALUES (1, 'board', 1, 0,
    x'dabc79b2c7f05924d589a6d4f6808dcf5d681671577b5b958e2bf5c6c27e82ba86c6ba32f3896d35ff8af6f088b76173');
CREATE TABLE board (
    revision BIGINT NOT NULL,
    settings TEXT
);
INSERT INTO board (revision) VALUES (0);
CREATE TABLE teams (
    name TEXT PRIMARY KEY,
    folded TEXT NOT NULL UNIQUE,
    token_digest TEXT UNIQUE,
    per_day BIGINT,
    max_cost DOUBLE PRECISION,
    chosen TEXT
);
CREATE TABLE submissions (
    id TEXT PRIMARY KEY,
    number BIGINT NOT NULL UNIQUE,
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
    due_at BIGINT,
    stalls BIGINT NOT NULL DEFAULT 0,
    holder TEXT,
    done BIGINT NOT NULL DEFAULT 0,
    total BIGINT NOT NULL DEFAULT 0,
    spent DOUBLE PRECISION NOT NULL DEFAULT 0,
    held DOUBLE PRECISION NOT NULL DEFAULT 0,
    edition BIGINT NOT NULL DEFAULT 1,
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
INSERT INTO teams (name, folded, token_digest)
VALUES ('acme', 'acme', '815686787e72633a4e5211af715d319d8de7849d6f4f9a193115d7b81b51a001');
