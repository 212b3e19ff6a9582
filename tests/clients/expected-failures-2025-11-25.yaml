server:
  # Needs sampling, which the protocol has deprecated, and which a handler cannot ask for.
  - tools-call-sampling
