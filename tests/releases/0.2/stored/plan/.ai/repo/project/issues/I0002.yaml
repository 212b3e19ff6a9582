id: I0002
milestone: M1
title: Lend a packet
depends_on:
  - I0001
acceptance_criteria:
  - It works
validation:
  - cargo test
evidence_required:
  - tests
created_at: 2026-12-26T05:14:25Z
updated_at: 2026-12-31T10:15:47Z
started_at: 2026-12-26T05:14:25Z
started_event: sha256:836d51b4d3bd9aed7022fbf8826dde44658228f7d54781423ffca9a094355ed2
completed_at: 2026-12-31T10:15:47Z
completed_event: sha256:439a13f00db5169dee9fba878bddf885ab3cf05130bf7848b99b67dbb580794d
evidence:
  - covers: tests
    type: test
    command: cargo test
    recorded_at: 2026-12-31T10:15:47Z
