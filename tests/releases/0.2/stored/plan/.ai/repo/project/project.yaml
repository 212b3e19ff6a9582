schema_version: 1
name: Seed library
repository: example/seeds
default_branch: main
