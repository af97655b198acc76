name: guardrails
version: 0.1.0
description: Asks before pushes, lost work, changes outside the repository, sudo and other risky calls
guardrails:
  git.yml: "sha256:8eb65f5946acd8f8f2eecb9af73e4151d0fe803eff5d169273abbe57e8339cf6"
  system.yml: "sha256:53b70ac2e6badc94e63115c6b370fbf06add30e567478c50e5b562145a7d94ea"
