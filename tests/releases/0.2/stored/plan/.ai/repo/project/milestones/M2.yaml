id: M2
title: Open a second branch by the river
order: 2
created_at: 2026-12-26T05:14:25Z
updated_at: 2026-12-31T10:15:58Z
depends_on:
  - M1
