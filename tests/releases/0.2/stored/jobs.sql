-- A jobs store of version 1. Its keys were edited so that they do not expire.
PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE Jobs (
    job BLOB NOT NULL,
    id TEXT NOT NULL UNIQUE,
    job_type TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'Pending',
    attempts INTEGER NOT NULL DEFAULT 0,
    max_attempts INTEGER NOT NULL DEFAULT 25,
    run_at INTEGER NOT NULL DEFAULT (strftime('%s', 'now')),
    last_result TEXT,
    lock_at INTEGER,
    lock_by TEXT,
    done_at INTEGER,
    priority INTEGER NOT NULL DEFAULT 0,
    metadata TEXT, idempotency_key TEXT,
    PRIMARY KEY(id),
    FOREIGN KEY(lock_by) REFERENCES Workers(id)
);
INSERT INTO "Jobs" VALUES(X'7B2263616C6C6572223A2274727573746564222C2273757266616365223A2268747470222C22726571756573745F6964223A2239363566333939373931656232373639222C227472616365706172656E74223A6E756C6C2C22616E7377657273223A7B7D2C2272657472696573223A302C22696E707574223A227B5C226C6162656C5C223A5C2272756E6E696E675C222C5C2267617465645C223A747275657D227D','01MB04T2QV4331D6EBJQYZ4R6R','onefold/stored/t.once','Queued',0,25,1798522604,NULL,1798522604,'01MB04SZP8AEHD69PE3K5T71GM/t.once',NULL,0,'{}',NULL);
INSERT INTO "Jobs" VALUES(X'7B2263616C6C6572223A2274727573746564222C2273757266616365223A22636C69222C22726571756573745F6964223A2235643266376262323935623136306234222C227472616365706172656E74223A6E756C6C2C22616E7377657273223A7B7D2C2272657472696573223A302C22696E707574223A227B5C226C6162656C5C223A5C227175657565645C227D227D','01MB04T38CZVVBSVPR6ZTBCCMN','onefold/stored/t.once','Pending',0,25,1798522604,NULL,NULL,NULL,NULL,0,'{}',NULL);
INSERT INTO "Jobs" VALUES(X'7B2263616C6C6572223A7B226B6E6F776E223A7B226964223A22616461222C2273636F706573223A5B22743A2A225D2C22636C61696D73223A7B7D7D7D2C2273757266616365223A2268747470222C22726571756573745F6964223A2263303863353063663031306362346264222C227472616365706172656E74223A6E756C6C2C22616E7377657273223A7B7D2C2272657472696573223A302C22696E707574223A227B5C226C6162656C5C223A5C226F662D6164615C227D227D','01MB04T48NEVS1QNP2XE3189J2','onefold/stored/t.once','Pending',0,25,1798522605,NULL,NULL,NULL,NULL,0,'{}',NULL);
CREATE TABLE Workers (
    id TEXT NOT NULL UNIQUE,
    worker_type TEXT NOT NULL,
    storage_name TEXT NOT NULL,
    layers TEXT,
    last_seen INTEGER NOT NULL DEFAULT (strftime('%s', 'now'))
, started_at INTEGER);
INSERT INTO "Workers" VALUES('01MB04SZP8AEHD69PE3K5T71GM/t.again','onefold/stored/t.again','onefold','Unspecified',1798522601,1798522601);
INSERT INTO "Workers" VALUES('01MB04SZP8AEHD69PE3K5T71GM/t.brief','onefold/stored/t.brief','onefold','Unspecified',1798522601,1798522601);
INSERT INTO "Workers" VALUES('01MB04SZP8AEHD69PE3K5T71GM/t.chain','onefold/stored/t.chain','onefold','Unspecified',1798522601,1798522601);
INSERT INTO "Workers" VALUES('01MB04SZP8AEHD69PE3K5T71GM/t.flaky','onefold/stored/t.flaky','onefold','Unspecified',1798522601,1798522601);
INSERT INTO "Workers" VALUES('01MB04SZP8AEHD69PE3K5T71GM/t.largest','onefold/stored/t.largest','onefold','Unspecified',1798522601,1798522601);
INSERT INTO "Workers" VALUES('01MB04SZP8AEHD69PE3K5T71GM/t.launch','onefold/stored/t.launch','onefold','Unspecified',1798522601,1798522601);
INSERT INTO "Workers" VALUES('01MB04SZP8AEHD69PE3K5T71GM/t.once','onefold/stored/t.once','onefold','Unspecified',1798522601,1798522601);
INSERT INTO "Workers" VALUES('01MB04SZP8AEHD69PE3K5T71GM/t.wipe','onefold/stored/t.wipe','onefold','Unspecified',1798522601,1798522601);
INSERT INTO "Workers" VALUES('01MB04T39ZFDCE94V6ZY1K9NNR/t.again','onefold/stored/t.again','onefold','Unspecified',1798522604,1798522604);
INSERT INTO "Workers" VALUES('01MB04T39ZFDCE94V6ZY1K9NNR/t.brief','onefold/stored/t.brief','onefold','Unspecified',1798522604,1798522604);
INSERT INTO "Workers" VALUES('01MB04T39ZFDCE94V6ZY1K9NNR/t.chain','onefold/stored/t.chain','onefold','Unspecified',1798522604,1798522604);
INSERT INTO "Workers" VALUES('01MB04T39ZFDCE94V6ZY1K9NNR/t.flaky','onefold/stored/t.flaky','onefold','Unspecified',1798522604,1798522604);
INSERT INTO "Workers" VALUES('01MB04T39ZFDCE94V6ZY1K9NNR/t.largest','onefold/stored/t.largest','onefold','Unspecified',1798522604,1798522604);
INSERT INTO "Workers" VALUES('01MB04T39ZFDCE94V6ZY1K9NNR/t.launch','onefold/stored/t.launch','onefold','Unspecified',1798522604,1798522604);
INSERT INTO "Workers" VALUES('01MB04T39ZFDCE94V6ZY1K9NNR/t.once','onefold/stored/t.once','onefold','Unspecified',1798522604,1798522604);
INSERT INTO "Workers" VALUES('01MB04T39ZFDCE94V6ZY1K9NNR/t.wipe','onefold/stored/t.wipe','onefold','Unspecified',1798522604,1798522604);
CREATE TABLE _sqlx_migrations (
    version BIGINT PRIMARY KEY,
    description TEXT NOT NULL,
    installed_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL,
    checksum BLOB NOT NULL,
    execution_time BIGINT NOT NULL
);
INSERT INTO "_sqlx_migrations" VALUES(20220530084123,'jobs workers','2026-12-29 05:36:41',1,X'B19EC23F8B3CC6BF58CF007DE25CAF8E1DC56C4D2F859EB16E5705A3D7DAF7C7617488FEBCA4176711315AF15DB30CC6',3259327);
INSERT INTO "_sqlx_migrations" VALUES(20250313213411,'add job priority','2026-12-29 05:36:41',1,X'9835686824B5D2C0D731251DB2ABE438385F4B0C9B1394D80E232CB3C07E9FE9C968E3907312BC96847431907870F583',1738635);
INSERT INTO "_sqlx_migrations" VALUES(20251013233016,'stats indexes','2026-12-29 05:36:41',1,X'F35935A093CBA646F77D20A11FC49F5DDFC513747E33AE7BD17B6312536E4BA685A6196E1D7CBA5EC19AF540ADA41B06',2891170);
INSERT INTO "_sqlx_migrations" VALUES(20251017150712,'rename last error','2026-12-29 05:36:41',1,X'A7330EDF1C6D2E41491A2D60E0CC23482E1DB8DD26F490937BA1C73059205A1FF285B9044E1B7FC8B5ABD1E0CDD6E4A0',3964071);
INSERT INTO "_sqlx_migrations" VALUES(20251017162501,'worker started at','2026-12-29 05:36:41',1,X'5A7728698FE2E0D252B2C5D463F94A19BB1732DFAC113E5119DFB91EE71A7DE208BD56D535418C9E6A59E58CAECABC4F',1795209);
INSERT INTO "_sqlx_migrations" VALUES(20251018162501,'metadata','2026-12-29 05:36:41',1,X'93D306BA6E3197EE989F8055331770E9124DD89E0550D57227FF3F1A721D0AECE2E961A61A288F7BDDF665F819A85D4D',1621851);
INSERT INTO "_sqlx_migrations" VALUES(20251018164941,'move to bytes','2026-12-29 05:36:41',1,X'F8A0946BC4DEAEC4AF175CD2D8E797C93E56024D6C09D4878D30270601E161DC2C36C171F4F4895E2A43B63672596FB3',7595941);
INSERT INTO "_sqlx_migrations" VALUES(20260506101935,'idempotency key','2026-12-29 05:36:41',1,X'6952899955188AD49C73728E3A38673701E6865D4701CF5646D54E6B89E668C63DC2B3C032060557D1682688BB582890',2154841);
INSERT INTO "_sqlx_migrations" VALUES(20260726081359,'add fetch next indices','2026-12-29 05:36:41',1,X'FBC86BE95FCB5041F9282274BC2A4C69BB07315271D7389EFC508EBA5F14ED7079FF2D08F62423AA70BF0BCEC30EC4CF',1753446);
INSERT INTO "_sqlx_migrations" VALUES(20260803223031,'add lock indices','2026-12-29 05:36:41',1,X'828C9C27B34A398F2C45A91F4B0C04E56956A36FFC2EF57156D1B9D07441C899C510BC62AC046149674A23CA99155A10',1228392);
INSERT INTO "_sqlx_migrations" VALUES(20260804103122,'drop unneeded indices','2026-12-29 05:36:41',1,X'9148867E3E96AD9DC30083C465AE061AC20E05B20303DD7585FAE574FA27A5199B52D178A26314449E562B1CF26CEEB8',1817799);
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
INSERT INTO "onefold_jobs" VALUES('01MB04T0MGH1TCYRC1JR8ZGCXH','stored','t.once','i4eovcWBcSl9K0cQ-NAEDFrwsP-PyGbfBLX0wfBBIEs','succeeded',NULL,0,0,2,1798522602131,1798522602149,1798522602131,15778800000000,17577322602149,'{"done":2,"total":2,"message":"done"}',NULL,NULL,'{"reply":{"output":"{\"label\":\"done\",\"process\":22199,\"caller\":\"local\",\"has_headers\":false,\"starts\":1}","text":null,"headers":[]}}');
INSERT INTO "onefold_jobs" VALUES('01MB04T11WXVP0RZGSKQK7H5KD','stored','t.flaky','i4eovcWBcSl9K0cQ-NAEDFrwsP-PyGbfBLX0wfBBIEs','failed',NULL,0,0,2,1798522602557,1798522602583,1798522602557,15778800000000,17577322602583,NULL,NULL,NULL,'{"error":{"error":{"code":"refused","message":"a secret cause","reason":"asked_for"},"status":409}}');
INSERT INTO "onefold_jobs" VALUES('01MB04T1F7ATM82H2JZ5KKYMEC','stored','t.wipe','i4eovcWBcSl9K0cQ-NAEDFrwsP-PyGbfBLX0wfBBIEs','input_required',NULL,0,0,3,1798522602984,1798522603413,1798522602984,15778800000000,NULL,NULL,'[{"key":"second","message":"All of it?","schema":{"type":"object","properties":{"sure":{"type":"boolean","description":"Whether to go ahead."}},"required":["sure"],"additionalProperties":false,"title":"Confirmation"}}]','{"caller":"trusted","surface":"http","request_id":"965f399791eb2766","traceparent":null,"answers":{"first":{"accepted":"{\"sure\":true}"}},"retries":0,"input":"{}"}',NULL);
INSERT INTO "onefold_jobs" VALUES('01MB04T2QV4331D6EBJQYZ4R6R','stored','t.once','i4eovcWBcSl9K0cQ-NAEDFrwsP-PyGbfBLX0wfBBIEs','running','01MB04SZP8AEHD69PE3K5T71GM',0,0,2,1798522604284,1798522604391,1798522604284,15778800000000,NULL,'{"done":1,"total":2,"message":"started"}',NULL,NULL,NULL);
INSERT INTO "onefold_jobs" VALUES('01MB04T35TB9GJYFBCMBGBP3X5','stored','t.once','i4eovcWBcSl9K0cQ-NAEDFrwsP-PyGbfBLX0wfBBIEs','cancelled',NULL,1,0,1,1798522604733,1798522604777,1798522604733,15778800000000,17577322604777,NULL,NULL,NULL,'{"error":{"error":{"code":"cancelled","message":"the job was cancelled"},"status":499}}');
INSERT INTO "onefold_jobs" VALUES('01MB04T38CZVVBSVPR6ZTBCCMN','stored','t.once','i4eovcWBcSl9K0cQ-NAEDFrwsP-PyGbfBLX0wfBBIEs','queued',NULL,0,0,0,1798522604816,1798522604816,1798522604816,15778800000000,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "onefold_jobs" VALUES('01MB04T48NEVS1QNP2XE3189J2','stored','t.once','SXyys9kX52jXbi-grRSz7DH34a4Juthabc5gZ9x_57I','queued',NULL,0,0,0,1798522605846,1798522605846,1798522605846,15778800000000,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "onefold_keys" VALUES('t8v1zw4-RwA5svolKimNYyOGH9uDcmaRhPcooJksZpY','JKupYsqpjUp20mtWXQyW_I5cPpwEUmWw-fKppeFIfEY','01MB04T0MGH1TCYRC1JR8ZGCXH',NULL,17000000000000,NULL);
INSERT INTO "onefold_keys" VALUES('XJ7j0_W0Rq7dGBCcEtfkMvJkSRXKpvTbCuNKmPAAKsQ','TKyt9-K441iqKUwNH6t2WlYwrbAFtHqDhgbtIAGoEj0','01MB04T2A76ZKX0BAC49901A8F',1798522633848,17000000000000,'{"reply":{"output":"{\"label\":\"charged\",\"process\":22199,\"caller\":\"local\",\"has_headers\":false,\"starts\":1}","text":null,"headers":[["x-receipt",[102,105,114,115,116]]]}}');
CREATE TABLE onefold_schema (version BIGINT NOT NULL, queue_version BIGINT NOT NULL);
INSERT INTO "onefold_schema" VALUES(1,20260804103122);
CREATE INDEX Idx ON Workers(id);
CREATE INDEX WTIdx ON Workers(worker_type);
CREATE INDEX LSIdx ON Workers(last_seen);
CREATE INDEX LIdx ON Jobs(lock_by);
CREATE INDEX idx_jobs_job_type_status_run_at ON Jobs(job_type, status, run_at);
CREATE INDEX idx_jobs_status_run_at ON Jobs(status, run_at);
CREATE INDEX idx_jobs_completed_done_at ON Jobs(status, done_at, run_at)
WHERE
    status IN ('Done', 'Failed', 'Killed')
    AND done_at IS NOT NULL;
CREATE INDEX idx_jobs_running ON Jobs(run_at)
WHERE
    status = 'Running';
CREATE UNIQUE INDEX idx_jobs_idempotency_key ON Jobs(job_type, idempotency_key);
CREATE INDEX idx_jobs_pending ON Jobs (job_type, priority DESC, run_at ASC, id ASC)
WHERE
    status = 'Pending'
    AND lock_by IS NULL;
CREATE INDEX idx_jobs_failed ON Jobs (job_type, priority DESC, run_at ASC, id ASC)
WHERE
    status = 'Failed'
    AND attempts < max_attempts;
CREATE INDEX idx_jobs_claimable ON Jobs(status, attempts)
WHERE
    status IN ('Queued', 'Pending', 'Failed');
CREATE INDEX onefold_jobs_by_owner ON onefold_jobs (owner, id);
CREATE INDEX onefold_jobs_unfinished ON onefold_jobs (app, status) WHERE expires_at IS NULL;
CREATE INDEX onefold_jobs_finished ON onefold_jobs (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX onefold_keys_by_expiry ON onefold_keys (expires_at);
COMMIT;
