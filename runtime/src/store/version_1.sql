-- It has one row. Every release reads `version` first.
CREATE TABLE onefold_schema (
    id TEXT NOT NULL,
    version BIGINT NOT NULL,
    -- The last of apalis's migrations that has run.
    queue_version BIGINT NOT NULL
);

CREATE TABLE onefold_jobs (
    -- Also the id of the job's entry in the queue.
    id TEXT PRIMARY KEY,
    app TEXT NOT NULL,
    capability TEXT NOT NULL,
    -- A hash of the app and the caller.
    owner TEXT NOT NULL,
    status TEXT NOT NULL,
    -- The process that runs it.
    worker TEXT,
    is_cancelled BOOLEAN NOT NULL DEFAULT FALSE,
    -- How many workers have died while they ran it.
    interruptions BIGINT NOT NULL DEFAULT 0,
    -- Grows with each change that a caller can see.
    revision BIGINT NOT NULL DEFAULT 0,
    -- Times are in milliseconds since 1970.
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    retention BIGINT NOT NULL,
    -- Null until it has a final status.
    expires_at BIGINT,
    -- The rest is JSON.
    progress TEXT,
    questions TEXT,
    -- The call, while the job waits for answers and so has no entry in the queue.
    parked_call TEXT,
    outcome TEXT
);

CREATE INDEX onefold_jobs_by_owner ON onefold_jobs (owner, id);

CREATE INDEX onefold_jobs_unfinished ON onefold_jobs (app, status) WHERE expires_at IS NULL;

CREATE INDEX onefold_jobs_finished ON onefold_jobs (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE onefold_keys (
    -- A hash of the app, the caller, the capability and the key.
    id TEXT PRIMARY KEY,
    -- A hash of the input.
    input TEXT NOT NULL,
    -- The id of the job, or of the run of a command that is not a job.
    holder TEXT NOT NULL,
    -- Until when the command is known to be running. It is null for a job.
    held_until BIGINT,
    expires_at BIGINT NOT NULL,
    outcome TEXT
);

CREATE INDEX onefold_keys_by_expiry ON onefold_keys (expires_at)
