id: I0001
milestone: M001
title: Predict the height at any moment
slug: predict
priority: p1
objective: Sum the constituents into a height for a given time.
scope:
  - src/predict.rs
depends_on:
  - I0005
acceptance_criteria:
  - A month of heights is within 10 cm of the gauge
validation:
  - cargo test predict
evidence_required:
  - tests
created_at: 2026-10-05
updated_at: 2026-10-05
