id: I0003
milestone: M1
title: "Take a packet back, and count its seeds"
acceptance_criteria:
  - It works
validation:
  - cargo test
evidence_required:
  - tests
created_at: 2026-12-26T05:14:25Z
updated_at: 2026-12-31T10:15:47Z
depends_on:
  - I0001
priority: p2
owner: returns
started_at: 2026-12-31T10:15:47Z
started_event: sha256:72a3842c98f64112104ccab96ea16132bf4b8e1ff9ba72ec9e048e43f063defa
