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

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.planner_head (
    only_row boolean DEFAULT true NOT NULL,
    version text NOT NULL,
    CONSTRAINT planner_head_only_row_check CHECK (only_row)
);

CREATE TABLE public.planner_ledger (
    "position" bigint NOT NULL,
    line text NOT NULL,
    issue text,
    number bigint
);

ALTER TABLE public.planner_ledger ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.planner_ledger_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.planner_migrations (
    version bigint NOT NULL,
    applied_at timestamp with time zone DEFAULT now()
);

CREATE TABLE public.planner_records (
    kind text NOT NULL,
    id text NOT NULL,
    body text NOT NULL,
    version text NOT NULL,
    CONSTRAINT planner_records_kind_check CHECK ((kind = ANY (ARRAY['project'::text, 'milestone'::text, 'issue'::text])))
);

COPY public.planner_head (only_row, version) FROM stdin;
t	5f25f28c-347d-44e7-a31a-61036a0b194f
\.

COPY public.planner_ledger ("position", line, issue, number) FROM stdin;
1	{"ts":"2026-12-26T05:14:25Z","event":"plan_create","issue":"M1","by":"local"}	M1	\N
2	{"ts":"2026-12-26T05:14:25Z","event":"plan_set_goal","issue":"M1","by":"local"}	M1	\N
3	{"ts":"2026-12-26T05:14:25Z","event":"plan_create","issue":"M2","by":"local"}	M2	\N
4	{"ts":"2026-12-26T05:14:25Z","event":"plan_depend","issue":"M2","by":"local"}	M2	\N
5	{"ts":"2026-12-26T05:14:25Z","event":"plan_add","issue":"I0001","by":"local"}	I0001	1
6	{"ts":"2026-12-26T05:14:25Z","event":"plan_add","issue":"I0002","by":"local"}	I0002	2
7	{"ts":"2026-12-26T05:14:25Z","event":"plan_add","issue":"I0003","by":"local"}	I0003	3
8	{"ts":"2026-12-26T05:14:25Z","event":"plan_add","issue":"I0004","by":"local"}	I0004	4
9	{"ts":"2026-12-26T05:14:25Z","event":"plan_add","issue":"I0005","by":"local"}	I0005	5
10	{"ts":"2026-12-26T05:14:25Z","event":"plan_depend","issue":"I0003","by":"local"}	I0003	3
11	{"ts":"2026-12-26T05:14:25Z","event":"plan_depend","issue":"I0003","by":"local"}	I0003	3
12	{"ts":"2026-12-26T05:14:25Z","event":"plan_depend","issue":"I0003","by":"local"}	I0003	3
13	{"ts":"2026-12-26T05:14:25Z","event":"plan_remove","issue":"I0005","by":"local"}	I0005	5
14	{"ts":"2026-12-26T05:14:25Z","event":"plan_start","issue":"I0001","by":"local","seal":"sha256:fed1a648e6f1579642177924ed97dca5a9ba907be589e6317734e39484a4f0ad"}	I0001	1
15	{"ts":"2026-12-26T05:14:25Z","event":"plan_verify","issue":"I0001","by":"local","seal":"sha256:c310d28a46f0e355f6c7f382f93518581acadd4e03b268f457c4bc6462af3ce7"}	I0001	1
16	{"ts":"2026-12-26T05:14:25Z","event":"plan_evidence","issue":"I0001","by":"local"}	I0001	1
17	{"ts":"2026-12-26T05:14:25Z","event":"plan_done","issue":"I0001","by":"local","seal":"sha256:67551fcfe8de78e4eb3af20171f8a1f0e05dd2983fd2e1876fb8e101c3f6442d"}	I0001	1
18	{"ts":"2026-12-26T05:14:25Z","event":"plan_start","issue":"I0002","by":"local","seal":"sha256:836d51b4d3bd9aed7022fbf8826dde44658228f7d54781423ffca9a094355ed2"}	I0002	2
19	{"ts":"2026-12-31T10:15:47Z","event":"plan_claim","issue":"I0003","by":"local","owner":"lending"}	I0003	3
20	{"ts":"2026-12-31T10:15:47Z","event":"plan_start","issue":"I0003","by":"local","seal":"sha256:72a3842c98f64112104ccab96ea16132bf4b8e1ff9ba72ec9e048e43f063defa"}	I0003	3
21	{"ts":"2026-12-31T10:15:47Z","event":"plan_release","issue":"I0003","by":"local","owner":"lending"}	I0003	3
22	{"ts":"2026-12-31T10:15:47Z","event":"plan_update","issue":"I0003","by":"local"}	I0003	3
23	{"ts":"2026-12-31T10:15:47Z","event":"plan_reopen","issue":"I0004","by":"local"}	I0004	4
24	{"ts":"2026-12-31T10:15:47Z","event":"plan_depend","issue":"I0004","by":"local"}	I0004	4
25	{"ts":"2026-12-31T10:15:47Z","event":"plan_cancel","issue":"I0004","by":"local"}	I0004	4
26	{"ts":"2026-12-31T10:15:47Z","event":"plan_claim","issue":"I0003","by":"local","owner":"returns"}	I0003	3
27	{"ts":"2026-12-31T10:15:47Z","event":"plan_start","issue":"I0003","by":"local","seal":"sha256:72a3842c98f64112104ccab96ea16132bf4b8e1ff9ba72ec9e048e43f063defa"}	I0003	3
28	{"ts":"2026-12-31T10:15:47Z","event":"plan_evidence","issue":"I0002","by":"local"}	I0002	2
29	{"ts":"2026-12-31T10:15:47Z","event":"plan_done","issue":"I0002","by":"local","seal":"sha256:439a13f00db5169dee9fba878bddf885ab3cf05130bf7848b99b67dbb580794d"}	I0002	2
30	{"ts":"2026-12-31T10:15:58Z","event":"plan_set_goal","issue":"M2","by":"local"}	M2	\N
\.

COPY public.planner_migrations (version, applied_at) FROM stdin;
1	2026-12-31 10:15:47.266382+00
\.

COPY public.planner_records (kind, id, body, version) FROM stdin;
project		schema_version: 1\nname: Seed library\nrepository: example/seeds\ndefault_branch: main\n	f37bd764-56ee-464a-97a3-b35d2ade43b0
milestone	M1	id: M1\ntitle: "Lend seeds, and take them back"\norder: 1\ncreated_at: 2026-12-26T05:14:25Z\nupdated_at: 2026-12-26T05:14:25Z\n	f37bd764-56ee-464a-97a3-b35d2ade43b0
issue	I0001	id: I0001\nmilestone: M1\ntitle: "List the seeds: Möhre, 007 and \\"no\\""\nslug: list\npriority: p1\nprofile: feature\nparallel_safe: true\nobjective: "One list.\\nIn two lines."\nwhy: Nobody knows what there is.\ncurrent_state: Drawers\ndesired_state: A list\nscope:\n  - src/list\nnon_scope:\n  - prices\nserves:\n  - lending\nacceptance_criteria:\n  - It works\nvalidation:\n  - cargo test\nevidence_required:\n  - tests\nrisk: low\nowner: shelf team\ncompletion: The list is printed\ncreated_at: 2026-12-26T05:14:25Z\nupdated_at: 2026-12-26T05:14:25Z\nstarted_at: 2026-12-26T05:14:25Z\nstarted_event: sha256:fed1a648e6f1579642177924ed97dca5a9ba907be589e6317734e39484a4f0ad\nverified_at: 2026-12-26T05:14:25Z\nverified_event: sha256:c310d28a46f0e355f6c7f382f93518581acadd4e03b268f457c4bc6462af3ce7\ncompleted_at: 2026-12-26T05:14:25Z\ncompleted_event: sha256:67551fcfe8de78e4eb3af20171f8a1f0e05dd2983fd2e1876fb8e101c3f6442d\nevidence:\n  - covers: tests\n    type: test\n    command: cargo test\n    result: passed\n    recorded_at: 2026-12-26T05:14:25Z\n	f37bd764-56ee-464a-97a3-b35d2ade43b0
issue	I0004	id: I0004\nmilestone: M1\ntitle: Sell seeds\ncreated_at: 2026-12-26T05:14:25Z\nupdated_at: 2026-12-31T10:15:47Z\ndepends_on:\n  - I0003\ncancelled: true\n	10648010-0300-4e8f-8600-3183ba8d8f89
issue	I0003	id: I0003\nmilestone: M1\ntitle: "Take a packet back, and count its seeds"\nacceptance_criteria:\n  - It works\nvalidation:\n  - cargo test\nevidence_required:\n  - tests\ncreated_at: 2026-12-26T05:14:25Z\nupdated_at: 2026-12-31T10:15:47Z\ndepends_on:\n  - I0001\npriority: p2\nowner: returns\nstarted_at: 2026-12-31T10:15:47Z\nstarted_event: sha256:72a3842c98f64112104ccab96ea16132bf4b8e1ff9ba72ec9e048e43f063defa\n	b6abb408-ac85-4045-9c50-a404691fe421
issue	I0002	id: I0002\nmilestone: M1\ntitle: Lend a packet\ndepends_on:\n  - I0001\nacceptance_criteria:\n  - It works\nvalidation:\n  - cargo test\nevidence_required:\n  - tests\ncreated_at: 2026-12-26T05:14:25Z\nupdated_at: 2026-12-31T10:15:47Z\nstarted_at: 2026-12-26T05:14:25Z\nstarted_event: sha256:836d51b4d3bd9aed7022fbf8826dde44658228f7d54781423ffca9a094355ed2\ncompleted_at: 2026-12-31T10:15:47Z\ncompleted_event: sha256:439a13f00db5169dee9fba878bddf885ab3cf05130bf7848b99b67dbb580794d\nevidence:\n  - covers: tests\n    type: test\n    command: cargo test\n    recorded_at: 2026-12-31T10:15:47Z\n	49673479-103f-462d-954f-4a7bd575b6c4
milestone	M2	id: M2\ntitle: Open a second branch by the river\norder: 2\ncreated_at: 2026-12-26T05:14:25Z\nupdated_at: 2026-12-31T10:15:58Z\ndepends_on:\n  - M1\n	5f25f28c-347d-44e7-a31a-61036a0b194f
\.

SELECT pg_catalog.setval('public.planner_ledger_position_seq', 30, true);

ALTER TABLE ONLY public.planner_head
    ADD CONSTRAINT planner_head_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY public.planner_ledger
    ADD CONSTRAINT planner_ledger_pkey PRIMARY KEY ("position");

ALTER TABLE ONLY public.planner_migrations
    ADD CONSTRAINT planner_migrations_pkey PRIMARY KEY (version);

ALTER TABLE ONLY public.planner_records
    ADD CONSTRAINT planner_records_pkey PRIMARY KEY (kind, id);

CREATE INDEX planner_ledger_issue_position_idx ON public.planner_ledger USING btree (issue, "position");

CREATE INDEX planner_ledger_number_idx ON public.planner_ledger USING btree (number);

