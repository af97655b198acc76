name: guardrails
version: 0.1.0
description: Asks before pushes, lost work, changes outside the repository, sudo and other risky calls
guardrails:
  git.yml: "sha256:4e5ade8fdf0613620ab06ec31f3a96c882e67dfd8190f27379ecb9b70a505149"
  system.yml: "sha256:53b70ac2e6badc94e63115c6b370fbf06add30e567478c50e5b562145a7d94ea"
