id: M001
title: Predict the tides of one harbour
order: 1
outcome: A sailor can ask for any day and get its high and low waters.
evidence_required:
  - suite
created_at: 2026-10-05
updated_at: 2026-10-05
