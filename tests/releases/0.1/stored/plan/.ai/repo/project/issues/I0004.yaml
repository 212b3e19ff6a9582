id: I0004
milestone: M1
title: Sell seeds
cancelled: true
created_at: 2026-12-26T05:14:25Z
updated_at: 2026-12-26T05:14:25Z
