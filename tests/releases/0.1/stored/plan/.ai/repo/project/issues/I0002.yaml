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
updated_at: 2026-12-26T05:14:25Z
started_at: 2026-12-26T05:14:25Z
started_event: sha256:836d51b4d3bd9aed7022fbf8826dde44658228f7d54781423ffca9a094355ed2
