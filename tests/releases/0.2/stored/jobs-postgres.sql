SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA apalis;

CREATE EXTENSION IF NOT EXISTS hstore WITH SCHEMA public;

COMMENT ON EXTENSION hstore IS 'data type for storing sets of (key, value) pairs';

CREATE EXTENSION IF NOT EXISTS pgcrypto WITH SCHEMA public;

COMMENT ON EXTENSION pgcrypto IS 'cryptographic functions';

CREATE FUNCTION apalis.generate_ulid() RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  -- Crockford's Base32
  encoding   BYTEA = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
  timestamp  BYTEA = E'\\000\\000\\000\\000\\000\\000';
  output     TEXT = '';

  unix_time  BIGINT;
  ulid       BYTEA;
  rand       BYTEA;
BEGIN
  -- 6 timestamp bytes
  unix_time = (EXTRACT(EPOCH FROM CLOCK_TIMESTAMP()) * 1000)::BIGINT;
  timestamp = SET_BYTE(timestamp, 0, (unix_time >> 40)::BIT(8)::INTEGER);
  timestamp = SET_BYTE(timestamp, 1, (unix_time >> 32)::BIT(8)::INTEGER);
  timestamp = SET_BYTE(timestamp, 2, (unix_time >> 24)::BIT(8)::INTEGER);
  timestamp = SET_BYTE(timestamp, 3, (unix_time >> 16)::BIT(8)::INTEGER);
  timestamp = SET_BYTE(timestamp, 4, (unix_time >> 8)::BIT(8)::INTEGER);
  timestamp = SET_BYTE(timestamp, 5, unix_time::BIT(8)::INTEGER);

  -- 10 entropy bytes, taken from a core gen_random_uuid(). Bytes 1-6 and 11-14
  -- of the UUID are fully random (we skip the version/variant bytes at offsets
  -- 7 and 9), preserving the full 80 bits of ULID entropy.
  rand = uuid_send(gen_random_uuid());
  ulid = timestamp || substr(rand, 1, 6) || substr(rand, 11, 4);

  -- Encode the timestamp
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 0) & 224) >> 5));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 0) & 31)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 1) & 248) >> 3));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 1) & 7) << 2) | ((GET_BYTE(ulid, 2) & 192) >> 6)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 2) & 62) >> 1));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 2) & 1) << 4) | ((GET_BYTE(ulid, 3) & 240) >> 4)));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 3) & 15) << 1) | ((GET_BYTE(ulid, 4) & 128) >> 7)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 4) & 124) >> 2));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 4) & 3) << 3) | ((GET_BYTE(ulid, 5) & 224) >> 5)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 5) & 31)));

  -- Encode the entropy
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 6) & 248) >> 3));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 6) & 7) << 2) | ((GET_BYTE(ulid, 7) & 192) >> 6)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 7) & 62) >> 1));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 7) & 1) << 4) | ((GET_BYTE(ulid, 8) & 240) >> 4)));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 8) & 15) << 1) | ((GET_BYTE(ulid, 9) & 128) >> 7)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 9) & 124) >> 2));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 9) & 3) << 3) | ((GET_BYTE(ulid, 10) & 224) >> 5)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 10) & 31)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 11) & 248) >> 3));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 11) & 7) << 2) | ((GET_BYTE(ulid, 12) & 192) >> 6)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 12) & 62) >> 1));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 12) & 1) << 4) | ((GET_BYTE(ulid, 13) & 240) >> 4)));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 13) & 15) << 1) | ((GET_BYTE(ulid, 14) & 128) >> 7)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 14) & 124) >> 2));
  output = output || CHR(GET_BYTE(encoding, ((GET_BYTE(ulid, 14) & 3) << 3) | ((GET_BYTE(ulid, 15) & 224) >> 5)));
  output = output || CHR(GET_BYTE(encoding, (GET_BYTE(ulid, 15) & 31)));

  RETURN output;
END
$$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE apalis.jobs (
    job bytea NOT NULL,
    id text NOT NULL,
    job_type text NOT NULL,
    status text DEFAULT 'Pending'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    max_attempts integer DEFAULT 25 NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    last_result jsonb,
    lock_at timestamp with time zone,
    lock_by text,
    done_at timestamp with time zone,
    priority integer DEFAULT 0,
    idempotency_key text,
    metadata public.hstore
);

CREATE FUNCTION apalis.get_jobs(worker_id text, v_job_type text, v_job_count integer DEFAULT 5) RETURNS SETOF apalis.jobs
    LANGUAGE sql
    AS $$
    WITH jobs AS (
        SELECT id
        FROM apalis.jobs
        WHERE
            (
                status = 'Pending'
                OR (
                    status = 'Failed'
                    AND attempts < max_attempts
                )
            )
            AND run_at < now()
            AND job_type = v_job_type
        ORDER BY priority DESC, run_at ASC
        LIMIT v_job_count
        FOR UPDATE SKIP LOCKED
    )
    UPDATE apalis.jobs j
    SET
        status = 'Queued',
        lock_by = worker_id,
        lock_at = now()
    FROM jobs
    WHERE j.id = jobs.id
    RETURNING j.*;
$$;

CREATE FUNCTION apalis.notify_new_jobs() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF NEW.run_at <= now() THEN
        PERFORM pg_notify(
            'apalis::job::insert',
            json_build_object(
                'job_type', NEW.job_type,
                'id', NEW.id,
                'run_at', NEW.run_at
            )::text
        );
    END IF;
    RETURN NEW;
END;
$$;

CREATE FUNCTION apalis.push_job(job_type text, job json DEFAULT NULL::json, status text DEFAULT 'Pending'::text, run_at timestamp with time zone DEFAULT now(), max_attempts integer DEFAULT 25, priority integer DEFAULT 0) RETURNS apalis.jobs
    LANGUAGE plpgsql
    AS $$

        DECLARE
            v_job_row apalis.jobs;
            v_job_id text;

        BEGIN
        IF job_type is not NULL and length(job_type) > 512 THEN raise exception 'Job_type is too long (max length: 512).' USING errcode = 'APAJT';
        END IF;

        IF max_attempts < 1 THEN raise exception 'Job maximum attempts must be at least 1.' USING errcode = 'APAMA';
        end IF;

        SELECT
            apalis.generate_ulid() INTO v_job_id;
        INSERT INTO
            apalis.jobs
        VALUES
            (
                job,
                v_job_id,
                job_type,
                status,
                0,
                max_attempts,
                run_at,
                NULL,
                NULL,
                NULL,
                NULL,
                priority
            )
            returning * INTO v_job_row;
            RETURN v_job_row;
END;
$$;

CREATE TABLE apalis._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);

CREATE TABLE apalis.workers (
    id text NOT NULL,
    worker_type text NOT NULL,
    storage_name text NOT NULL,
    layers text DEFAULT ''::text NOT NULL,
    last_seen timestamp with time zone DEFAULT now() NOT NULL,
    started_at timestamp with time zone
);

CREATE TABLE public.onefold_jobs (
    id text NOT NULL,
    app text NOT NULL,
    capability text NOT NULL,
    owner text NOT NULL,
    status text NOT NULL,
    worker text,
    is_cancelled boolean DEFAULT false NOT NULL,
    interruptions bigint DEFAULT 0 NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    due_at bigint NOT NULL,
    retention bigint NOT NULL,
    expires_at bigint,
    progress text,
    questions text,
    parked_call text,
    outcome text
);

CREATE TABLE public.onefold_keys (
    id text NOT NULL,
    input text NOT NULL,
    holder text NOT NULL,
    held_until bigint,
    expires_at bigint NOT NULL,
    outcome text
);

CREATE TABLE public.onefold_schema (
    id text NOT NULL,
    version bigint NOT NULL,
    queue_version bigint NOT NULL
);

COPY apalis._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
20220530084123	jobs workers	2026-12-31 10:16:05.099083+00	t	\\xd0839c6f57a379769dc27ccd581feb3d2709239c8f138e05271c9e3c760c4517a78a4d8912ab3d63b074b28d15ec74e9	50361755
20220709210445	add job fn	2026-12-31 10:16:05.150572+00	t	\\x14f906e53a627f1b27996e74e8e69dbc29ee70519e7af4f0032a27c75ed706a34af8bafecc8f8572855f314cbc5a7ba9	1320576
20230330210841	replace add job fn	2026-12-31 10:16:05.161415+00	t	\\xd9b6e57e6de60db1647e2447cf36bf0eafbec266f1d482bd196affc97617efbc4c07bad826706c7b3a0b3960cf9f727b	8047440
20230408110421	drop old push job	2026-12-31 10:16:05.171543+00	t	\\x3656a91fe9c652ca23df775a601409a9252357f47088d6bcf2025fda2dd67e50c99ad94d1d2ca569c91c343189c58e33	1894392
20230408234928	add get jobs fn 	2026-12-31 10:16:05.177442+00	t	\\x176c3acaf1097ff45da76d4c746af766640027b6721a056b3fc3fcc4ab8192344920b4415e8dae46f5136ee223ed5f6b	5056432
20240225141841	replace add job fn remove jid	2026-12-31 10:16:05.184279+00	t	\\xc53560b7a312915d696ed6c7e18bda478d9bf1278c4d59e3c53b47c45d8a903f089c728a5ff2e131cd5b629cdfe7d4cb	9314385
20250210092135	include failed in get jobs	2026-12-31 10:16:05.194154+00	t	\\x810786bd8f1007bf523bec8ed9de0a9ae789e634e5434a1a5cc9c1b766bd758b4d37912ef390dcf95e8de23910eeef55	1572649
20250223193249	fix get jobs conditional	2026-12-31 10:16:05.197779+00	t	\\xcfda3f3d62b4122b6321af0e45ba162fd3ad5d07f95e4eefe858600551167e31454ebd57d45b62e880336fcfef3ef2a7	2190557
20250307001101	add job priority	2026-12-31 10:16:05.205464+00	t	\\xb5d318f2da5e909d66db190f58b76ae52f6808733d2a88d180555430d28518fee783fb0ff1e1c37ed1dc79627abd9694	3964013
20250404160441	cleanup old push jobs fn	2026-12-31 10:16:05.211477+00	t	\\x962242ef0971de54905cafbdefe26a3c1f32c1c52ef13b6937c2920445b1ce97cd2dcf7db9c293becc95dc55412e7a15	2687158
20250722071207	improve notify	2026-12-31 10:16:05.214916+00	t	\\xb3a1f712f8fbdfe38004134d8f55e49857b764f3277f38dd9d13299d5e0afbc895005b62fa0355b8a0d8595a38be6db7	3655604
20251018164839	update result	2026-12-31 10:16:05.219193+00	t	\\xe4e3d1efc77746e4db164b49017c90785613b35520da84f9a5a3f8981d60420d9dec3c94af9e8632ab711ffac7c1e199	46461001
20251018164912	add metadata	2026-12-31 10:16:05.269298+00	t	\\x803a4510201392a36e20ef81c9b05230ffa734a292c875f87ea65bc73944642b1d260a38741c4bdb88c0096338c152c0	7078804
20251018165007	move to bytes	2026-12-31 10:16:05.277541+00	t	\\xdcbb8181c56cc4b9511ddc940f81f5bb9420436d0f4edf1bc9978011324e6b8d5437c50830b8651e2168608d04977272	52137925
20251018165033	add started at	2026-12-31 10:16:05.333569+00	t	\\x21b1264f3881a4cf4fb209ff2cc75c21946441691745d7cbc9ab1dd812a1e1c08648e47ea8b4de060784da581dab2246	3864046
20251018165056	queue jobs	2026-12-31 10:16:05.341433+00	t	\\xdd02b7e9c23a7da0f71bff73b469c51b7305d1830e7f4bd6de083c11315e8492801e242755d9981381760a5ace6d8fe7	7978180
20251018165121	notify run at	2026-12-31 10:16:05.35237+00	t	\\xa99e6c60687ec15c1bf8132763db63a0d9d18e1ee814527254fc95ee733e65bdf2f0ae64ca86cae0d1f232654d189fda	3623805
20251225090252	include primary keys	2026-12-31 10:16:05.361437+00	t	\\xfd9f16bd772c5682ecb3f6b0a21efed5581a85316770ab8d620b38346e9319ae239ef784e8eb46735d6be735e7b3b5be	11047264
20260508093314	idempotency key	2026-12-31 10:16:05.374087+00	t	\\xf2686534e1abbba2fcde715c1ca724e7937a4e1f49d6a9a462ed4f1c2e8b83518f4f78868a111d6451afba770207c2d0	8405121
20260605000000	confine generate ulid to apalis	2026-12-31 10:16:05.385438+00	t	\\xc56dbd61156387934579af19b51ba95bd0cbe203f9528f0cd619c191730788858eca89044a7aa0622d308b9a3028e2c5	1875887
20260824233636	streamline indices	2026-12-31 10:16:05.389426+00	t	\\x09c57f5bd9cce210564e8b12da0520289290ad729ef4205cdd55bd2a60ac85f889df8c23b20a4a01d959f0c8b5775a6d	32215177
20260826101335	metadata hstore	2026-12-31 10:16:05.425457+00	t	\\xcc38c9e6fd38157b443f6dd584e322405d49dedfd3a60867604102078a99320f97279e6c244cb87f84152ab9be7d41be	16105420
20260902075949	remove pl in get jobs	2026-12-31 10:16:05.445446+00	t	\\x0dc0483d69bf530508d451bec9346f7d14be68c37308b130910462d130cab0827eb2825d20072105c83ae3a66ed82c6b	4054042
\.

COPY apalis.jobs (job, id, job_type, status, attempts, max_attempts, run_at, last_result, lock_at, lock_by, done_at, priority, idempotency_key, metadata) FROM stdin;
\\x7b2263616c6c6572223a2274727573746564222c2273757266616365223a22636c69222c22726571756573745f6964223a2239633035373465383032336534326163222c227472616365706172656e74223a6e756c6c2c2274726163657374617465223a6e756c6c2c22616e7377657273223a7b7d2c2272657472696573223a302c22696e707574223a227b5c226c6162656c5c223a5c227175657565645c227d227d	01MB5SK3JSGHDKYPE48HEMJ8GY	onefold/01MB5SK141GFHEF1JHHR08ADH8/stored/t.once	Pending	0	25	2026-12-31 10:16:08+00	\N	\N	\N	\N	0	\N	
\.

COPY apalis.workers (id, worker_type, storage_name, layers, last_seen, started_at) FROM stdin;
01MB5SK1E96M9APCYABHCW0YKZ/t.again	onefold/01MB5SK141GFHEF1JHHR08ADH8/stored/t.again	onefold	Unspecified	2026-12-31 10:16:35.834144+00	\N
01MB5SK1E96M9APCYABHCW0YKZ/t.brief	onefold/01MB5SK141GFHEF1JHHR08ADH8/stored/t.brief	onefold	Unspecified	2026-12-31 10:16:35.834144+00	\N
01MB5SK1E96M9APCYABHCW0YKZ/t.chain	onefold/01MB5SK141GFHEF1JHHR08ADH8/stored/t.chain	onefold	Unspecified	2026-12-31 10:16:35.834144+00	\N
01MB5SK1E96M9APCYABHCW0YKZ/t.flaky	onefold/01MB5SK141GFHEF1JHHR08ADH8/stored/t.flaky	onefold	Unspecified	2026-12-31 10:16:35.834144+00	\N
01MB5SK1E96M9APCYABHCW0YKZ/t.largest	onefold/01MB5SK141GFHEF1JHHR08ADH8/stored/t.largest	onefold	Unspecified	2026-12-31 10:16:35.834144+00	\N
01MB5SK1E96M9APCYABHCW0YKZ/t.launch	onefold/01MB5SK141GFHEF1JHHR08ADH8/stored/t.launch	onefold	Unspecified	2026-12-31 10:16:35.834144+00	\N
01MB5SK1E96M9APCYABHCW0YKZ/t.once	onefold/01MB5SK141GFHEF1JHHR08ADH8/stored/t.once	onefold	Unspecified	2026-12-31 10:16:35.834144+00	\N
01MB5SK1E96M9APCYABHCW0YKZ/t.wipe	onefold/01MB5SK141GFHEF1JHHR08ADH8/stored/t.wipe	onefold	Unspecified	2026-12-31 10:16:35.834144+00	\N
\.

COPY public.onefold_jobs (id, app, capability, owner, status, worker, is_cancelled, interruptions, revision, created_at, updated_at, due_at, retention, expires_at, progress, questions, parked_call, outcome) FROM stdin;
01MB5SK158TAZ3A64EHFY90589	stored	t.once	i4eovcWBcSl9K0cQ-NAEDFrwsP-PyGbfBLX0wfBBIEs	succeeded	\N	f	0	2	1798712165545	1798712165590	1798712165545	3155760000000	4954472165590	{"done":2,"total":2,"message":"done"}	\N	\N	{"reply":{"output":"{\\"label\\":\\"done\\",\\"process\\":13409,\\"caller\\":\\"local\\",\\"has_headers\\":false,\\"starts\\":1}","text":null,"headers":[]}}
01MB5SK1BH6FGSJH62P8JJMZ9Y	stored	t.wipe	i4eovcWBcSl9K0cQ-NAEDFrwsP-PyGbfBLX0wfBBIEs	input_required	\N	f	0	2	1798712165746	1798712165865	1798712165746	3155760000000	\N	\N	[{"key":"first","message":"Wipe it?","schema":{"type":"object","properties":{"sure":{"type":"boolean","description":"Whether to go ahead."}},"required":["sure"],"additionalProperties":false,"title":"Confirmation"}},{"key":"second","message":"All of it?","schema":{"type":"object","properties":{"sure":{"type":"boolean","description":"Whether to go ahead."}},"required":["sure"],"additionalProperties":false,"title":"Confirmation"}}]	{"caller":"trusted","surface":"cli","request_id":"67e8c883ad91d802","traceparent":null,"tracestate":null,"answers":{},"retries":0,"input":"{}"}	\N
01MB5SK3CW0N7ZKZC25P5M62XJ	stored	t.once	i4eovcWBcSl9K0cQ-NAEDFrwsP-PyGbfBLX0wfBBIEs	cancelled	\N	t	0	1	1798712167837	1798712167930	1798712167837	3155760000000	4954472167930	\N	\N	\N	{"error":{"error":{"code":"cancelled","message":"the job was cancelled"},"status":499}}
01MB5SK3JSGHDKYPE48HEMJ8GY	stored	t.once	i4eovcWBcSl9K0cQ-NAEDFrwsP-PyGbfBLX0wfBBIEs	queued	\N	f	0	0	1798712168026	1798712168026	1798712168026	3155760000000	\N	\N	\N	\N	\N
\.

COPY public.onefold_keys (id, input, holder, held_until, expires_at, outcome) FROM stdin;
\.

COPY public.onefold_schema (id, version, queue_version) FROM stdin;
01MB5SK141GFHEF1JHHR08ADH8	1	20260902075949
\.

ALTER TABLE ONLY apalis._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);

ALTER TABLE ONLY apalis.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY apalis.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.onefold_jobs
    ADD CONSTRAINT onefold_jobs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.onefold_keys
    ADD CONSTRAINT onefold_keys_pkey PRIMARY KEY (id);

CREATE INDEX idx_apalis_jobs_fetch_partial ON apalis.jobs USING btree (job_type, priority DESC, run_at) WHERE ((status = 'Pending'::text) OR ((status = 'Failed'::text) AND (attempts < max_attempts)));

CREATE INDEX idx_apalis_jobs_lock_by ON apalis.jobs USING btree (lock_by);

CREATE INDEX idx_apalis_workers_last_seen ON apalis.workers USING btree (last_seen);

CREATE INDEX idx_apalis_workers_worker_type ON apalis.workers USING btree (worker_type);

CREATE UNIQUE INDEX idx_jobs_idempotency_key ON apalis.jobs USING btree (job_type, idempotency_key);

CREATE INDEX lidx ON apalis.jobs USING btree (lock_by);

CREATE INDEX lsidx ON apalis.workers USING btree (last_seen);

CREATE UNIQUE INDEX unique_job_id ON apalis.jobs USING btree (id);

CREATE UNIQUE INDEX unique_worker_id ON apalis.workers USING btree (id);

CREATE INDEX wtidx ON apalis.workers USING btree (worker_type);

CREATE INDEX onefold_jobs_by_owner ON public.onefold_jobs USING btree (owner, id);

CREATE INDEX onefold_jobs_finished ON public.onefold_jobs USING btree (expires_at) WHERE (expires_at IS NOT NULL);

CREATE INDEX onefold_jobs_unfinished ON public.onefold_jobs USING btree (app, status) WHERE (expires_at IS NULL);

CREATE INDEX onefold_keys_by_expiry ON public.onefold_keys USING btree (expires_at);

CREATE TRIGGER notify_workers AFTER INSERT ON apalis.jobs FOR EACH ROW EXECUTE FUNCTION apalis.notify_new_jobs();

ALTER TABLE ONLY apalis.jobs
    ADD CONSTRAINT fk_worker_lock_by FOREIGN KEY (lock_by) REFERENCES apalis.workers(id);

