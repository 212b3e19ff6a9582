id: I0004
milestone: M1
title: Sell seeds
created_at: 2026-12-26T05:14:25Z
updated_at: 2026-12-31T10:15:47Z
depends_on:
  - I0003
cancelled: true
