id: I0004
milestone: M001
title: Read the gauge archive
slug: gauge
priority: p1
objective: Load the measured heights that predictions are checked against.
scope:
  - src/gauge.rs
acceptance_criteria:
  - Gaps in the archive are skipped and counted
validation:
  - cargo test gauge
evidence_required:
  - tests
created_at: 2026-10-05
updated_at: 2026-10-06T16:45:00Z
started_at: 2026-10-06T13:00:00Z
started_event: sha256:401a5a142e93ad5b8004dc7ac627b93d1d287767864c709a3c368af14deede65
verified_at: 2026-10-06T16:40:00Z
verified_event: sha256:4a6efbe2a4e6b0ee8bf26bf24fd58a1aca01653cd415ad656d20286fe2f30075
evidence:
  - covers: tests
    type: test
    command: cargo test gauge
    result: all passed
    recorded_at: 2026-10-06T16:45:00Z
