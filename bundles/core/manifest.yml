name: core
version: 0.1.0
description: Asks before risky calls, caps a session's cost, and breaks the model's loops
includes: [guardrails, cost-cap, loop-guard]
