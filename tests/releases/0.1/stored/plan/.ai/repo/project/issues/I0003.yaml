id: I0003
milestone: M1
title: Take a packet back
acceptance_criteria:
  - It works
validation:
  - cargo test
evidence_required:
  - tests
created_at: 2026-12-26T05:14:25Z
updated_at: 2026-12-26T05:14:25Z
depends_on:
  - I0001
