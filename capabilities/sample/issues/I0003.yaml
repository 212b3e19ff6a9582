id: I0003
milestone: M001
title: Show times in the local zone
slug: zones
priority: p2
objective: Print every time as the harbour clock shows it.
scope:
  - src/clock.rs
acceptance_criteria:
  - The night that the clocks change has no repeated hour
validation:
  - cargo test clock
evidence_required:
  - tests
created_at: 2026-10-05
updated_at: 2026-10-07T09:00:00Z
started_at: 2026-10-07T09:00:00Z
started_event: sha256:18fcf8ede2fe60eaf343fd2c21735faea30192c738a5929ca42d86c7362530b7
