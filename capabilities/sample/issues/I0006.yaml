id: I0006
milestone: M002
title: Generate a page for each month
slug: pages
priority: p2
objective: Turn a year of predictions into static pages.
scope:
  - site
acceptance_criteria:
  - Every day of the year is on exactly one page
validation:
  - make site
evidence_required:
  - site_build
created_at: 2026-10-05
updated_at: 2026-10-05
