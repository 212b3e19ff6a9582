id: I0001
milestone: M1
title: "List the seeds: Möhre, 007 and \"no\""
slug: list
priority: p1
profile: feature
parallel_safe: true
objective: "One list.\nIn two lines."
why: Nobody knows what there is.
current_state: Drawers
desired_state: A list
scope:
  - src/list
non_scope:
  - prices
serves:
  - lending
acceptance_criteria:
  - It works
validation:
  - cargo test
evidence_required:
  - tests
risk: low
owner: shelf team
completion: The list is printed
created_at: 2026-12-26T05:14:25Z
updated_at: 2026-12-26T05:14:25Z
started_at: 2026-12-26T05:14:25Z
started_event: sha256:fed1a648e6f1579642177924ed97dca5a9ba907be589e6317734e39484a4f0ad
verified_at: 2026-12-26T05:14:25Z
verified_event: sha256:c310d28a46f0e355f6c7f382f93518581acadd4e03b268f457c4bc6462af3ce7
completed_at: 2026-12-26T05:14:25Z
completed_event: sha256:67551fcfe8de78e4eb3af20171f8a1f0e05dd2983fd2e1876fb8e101c3f6442d
evidence:
  - covers: tests
    type: test
    command: cargo test
    result: passed
    recorded_at: 2026-12-26T05:14:25Z
