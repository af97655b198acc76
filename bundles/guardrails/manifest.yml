name: guardrails
version: 0.1.0
description: Asks before pushes, lost work, changes outside the repository, sudo and other risky calls
guardrails:
  git.yml: "sha256:d254540027dba107e1683e18ce046a8f2f74961a6df8588217be0945dcfe4c33"
  system.yml: "sha256:6eb409b243c56db80e9b638d90e66ccc9dbfad7541ee29fd6b035ff61e8c77f9"
