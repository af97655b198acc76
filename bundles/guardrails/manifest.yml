name: guardrails
version: 0.1.0
description: Asks before pushes, lost work, changes outside the repository, sudo and other risky calls
guardrails:
  git.yml: "sha256:5c031ec9f64ae4e5962c3c56d417878ebfec7543da4c5251692822a7c75c7d55"
  system.yml: "sha256:53b70ac2e6badc94e63115c6b370fbf06add30e567478c50e5b562145a7d94ea"
