schema_version: 1
name: Tide tables
repository: example/tides
default_branch: main
