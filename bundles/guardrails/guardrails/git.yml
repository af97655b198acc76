- id: git-push
  tool: shell
  command: '^git ((subtree|lfs) (.* )?)?(push|send-pack)( |$)'
  unless: {flags: [--help, -h]}
  verdict: ask
  reason: pushes to a remote repository

- id: git-discard
  tool: shell
  any:
    - {command: '^git reset ', flags: [--hard, --merge]}
    - {command: '^git clean( |$)', unless: {flags: [-n, --dry, --dry-run]}}
    - {command: '^git clean ', flags: --no-dry-run}
    - {command: '^git branch ', flags: [-D, -f, --force]}
    - {command: '^git checkout ', flags: "--", unless: {flags: [--ours, --theirs]}}
    - {command: '^git (checkout|submodule update|mv) ', flags: [-f, --force]}
    - {command: '^git apply ', flags: [-R, --reverse], unless: [{command: '\.(patch|diff)( |$)'}, {flags: [--cached, --check, --stat]}]}
    - {command: '^git switch ', flags: [-f, --force, --discard-changes]}
    - {command: '^git restore ', unless: {flags: [-S, --staged, --ours, --theirs]}}
    - {command: '^git restore ', flags: [-W, --worktree]}
    - {command: '^git read-tree ', flags: --reset}
    - {command: '^git checkout-index ', flags: [-f, --force]}
    - {command: '^git stash (drop|clear)( |$)'}
    - {command: '^git (rm|worktree remove|submodule deinit) ', flags: [-f, --force], unless: {flags: [--cached, -n, --dry-run]}}
    - {path: ./.git, access: delete, unless: {path: outside_repo}}
  unless: {flags: [--help, -h]}
  verdict: ask
  reason: discards work that git may not be able to bring back

- id: git-rewrite
  tool: shell
  any:
    - command: '^git rebase( |$)'
      unless: {flags: [--abort, --continue, --skip, --quit, --edit-todo, --show-current-patch]}
    - {command: '^git commit ', flags: --amend}
    - {command: '^git (filter-branch|filter-repo|reflog (expire|delete|drop))( |$)'}
    - {command: '^git update-ref ', flags: -d}
    - {command: '^git (prune|gc (.* )?--prune=(now|all))( |$)', unless: {flags: [-n, --dry-run]}}
  unless: {flags: [--help, -h]}
  verdict: ask
  reason: rewrites git history
