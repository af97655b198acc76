- id: run-fetched
  tool: shell
  runs: fetched
  verdict: ask
  reason: runs downloaded or decoded text

- id: sudo
  tool: shell
  command: '^(sudo|sudoedit|doas|su|pkexec|run0|runuser)( |$)'
  verdict: ask
  reason: runs with another user's rights

- id: crontab
  tool: shell
  command: '^crontab( |$)'
  unless: {flags: [-l, -T, -V, -h, --help]}
  verdict: ask
  reason: replaces or deletes a crontab

- id: kill-by-name
  tool: shell
  any:
    - {command: '^(pkill|killall5?|skill)( |$)', unless: {flags: [-P, --parent, -F, --pidfile, "-0", -l, -V, --version, --help]}}
    - {command: '^kill .+ -0*1( |$)'}
  verdict: ask
  reason: ends processes by name, or all at once, and yours may be among them

- id: delete-outside-repo
  path: outside_repo
  access: delete
  verdict: ask
  reason: deletes recursively outside the repository, or all that is in it
  scopes: [once, session, repo]

- id: write-outside-repo
  path: outside_repo
  access: write
  unless: {access: delete}
  verdict: ask
  reason: writes outside the repository

- id: read-private-key
  access: read
  path:
    - "~/.ssh"
    - "**/.ssh"
    - "~/.gnupg"
    - "/etc/ssh/*_key"
    - "/etc/ssl/private"
    - "id_{rsa,dsa,ecdsa,ed25519}{,_*}"
    - "?*.{key,p12,pfx,ppk}"
    - "*{key,private}*.pem"
  unless:
    path: ["*.pub", "*{pubkey,public}*.{pem,key}", "**/.ssh/{config,config.d,known_hosts*,authorized_keys*,allowed_signers}", "~/.gnupg/*.conf"]
  verdict: ask
  reason: reads a private key
