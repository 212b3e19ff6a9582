//! The apps that the integration tests and the real clients call.
