# Each of these needs sampling or roots. The protocol has deprecated both, and a handler cannot ask for either.
server:
  # Sampling.
  - input-required-result-basic-sampling:sep-2322-sampling-incomplete
  - input-required-result-capability-check:sep-2322-respect-client-capabilities
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  # Roots.
  - input-required-result-basic-list-roots:sep-2322-list-roots-incomplete
  # Both.
  - input-required-result-multiple-input-requests:sep-2322-multiple-inputs-incomplete
