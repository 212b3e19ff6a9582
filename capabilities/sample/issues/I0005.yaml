id: I0005
milestone: M001
title: Load the harmonic constituents
slug: constituents
priority: p0
objective: Read the amplitude and phase of each constituent.
scope:
  - src/constituents.rs
acceptance_criteria:
  - A malformed row is reported with its line
validation:
  - cargo test constituents
evidence_required:
  - tests
created_at: 2026-10-05
updated_at: 2026-10-06T11:15:00Z
started_at: 2026-10-06T08:30:00Z
started_event: sha256:86c3b413ac36cba53a4fef5a3512de665b552cb5a721ae0149827b5443cf11b9
completed_at: 2026-10-06T11:15:00Z
completed_event: sha256:a3eab9a01e38659d28e7b7c475023af0bb6e352e0eff40cdc09aab960c3a8cac
evidence:
  - covers: tests
    type: test
    command: cargo test constituents
    result: all passed
    recorded_at: 2026-10-06T11:10:00Z
