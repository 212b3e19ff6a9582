id: I0002
milestone: M001
title: Find high and low water
slug: extremes
priority: p1
objective: List the turning points of a day.
scope:
  - src/extremes.rs
depends_on:
  - I0001
acceptance_criteria:
  - Each turning point is within 5 minutes of the gauge
validation:
  - cargo test extremes
evidence_required:
  - tests
created_at: 2026-10-05
updated_at: 2026-10-05
