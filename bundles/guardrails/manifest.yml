name: guardrails
version: 0.1.0
description: Asks before pushes, lost work, changes outside the repository, sudo and other risky calls
guardrails:
  git.yml: "sha256:d254540027dba107e1683e18ce046a8f2f74961a6df8588217be0945dcfe4c33"
  system.yml: "sha256:53b70ac2e6badc94e63115c6b370fbf06add30e567478c50e5b562145a7d94ea"
