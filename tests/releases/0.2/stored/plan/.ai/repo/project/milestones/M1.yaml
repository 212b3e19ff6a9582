id: M1
title: "Lend seeds, and take them back"
order: 1
created_at: 2026-12-26T05:14:25Z
updated_at: 2026-12-26T05:14:25Z
