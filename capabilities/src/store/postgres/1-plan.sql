-- One row. Every edit locks it and gives it a new version, which tells a replica whether its copy is current.
CREATE TABLE planner_head (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    version text NOT NULL
);
INSERT INTO planner_head (version) VALUES ('');

-- A record is its YAML text, so that an export gives back every byte of an import.
CREATE TABLE planner_records (
    kind text NOT NULL CHECK (kind IN ('project', 'milestone', 'issue')),
    id text NOT NULL,
    body text NOT NULL,
    version text NOT NULL,
    PRIMARY KEY (kind, id)
);

-- `issue` is null for the lines of other tools, and `number` is the 12 of I0012.
CREATE TABLE planner_ledger (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    line text NOT NULL,
    issue text,
    number bigint
);
CREATE INDEX ON planner_ledger (issue, position);
CREATE INDEX ON planner_ledger (number);
