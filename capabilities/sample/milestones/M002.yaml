id: M002
title: Publish the tables
order: 2
outcome: Next year's tables are on the web, and follow the predictions by themselves.
depends_on:
  - M001
created_at: 2026-10-05
updated_at: 2026-10-05
