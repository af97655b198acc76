// Package secret knows what a secret looks like, and where users keep theirs.
package secret

import (
	"path/filepath"
	"slices"
	"strings"

	"chi/engine/fspath"
)

// A Place is a file or folder that holds credentials. It need not exist.
type Place struct {
	// Path is absolute and clean. It may be a link, or lead through one.
	Path string
	// Holds names what is there, as "SSH keys" does.
	Holds string
}

// Places lists where the user whose environment getenv reads keeps credentials,
// on Linux and on macOS. A variable that moves a place adds to the usual one,
// which may still hold an older login. Places does not touch the disk.
func Places(getenv func(name string) string) []Place {
	home := filepath.Clean(getenv("HOME"))
	var places []Place
	add := func(holds, path string) {
		path = filepath.Clean(path)
		// HISTFILE=/dev/null turns a history off, and must not hide the device.
		usable := filepath.IsAbs(path) && !fspath.Within(path, home) && !fspath.Within("/dev", path) || strings.HasPrefix(path, "/dev/shm/")
		if usable && !slices.ContainsFunc(places, func(p Place) bool { return p.Path == path }) {
			places = append(places, Place{path, holds})
		}
	}
	for _, kind := range kinds() {
		for _, pattern := range kind.patterns {
			variable, rest, _ := strings.Cut(pattern, "/")
			if usual, ok := usualFolder(variable); ok {
				add(kind.holds, filepath.Join(home, usual, rest))
			}
			if name, ok := strings.CutPrefix(variable, "$"); ok {
				for _, value := range filepath.SplitList(getenv(name)) {
					add(kind.holds, filepath.Join(fspath.Abs(value, "", home), rest))
				}
			}
		}
	}
	return places
}

// usualFolder returns where, below home, the first element of a pattern leads if no variable is set.
func usualFolder(element string) (folder string, ok bool) {
	switch element {
	case "~", "$ZDOTDIR":
		return "", true
	case "$XDG_CONFIG_HOME":
		return ".config", true
	case "$XDG_DATA_HOME":
		return ".local/share", true
	case "$XDG_STATE_HOME":
		return ".local/state", true
	case "$XDG_CACHE_HOME":
		return ".cache", true
	case "$CARGO_HOME":
		return ".cargo", true
	case "$CODEX_HOME":
		return ".codex", true
	case "$CLAUDE_CONFIG_DIR":
		return ".claude", true
	}
	return "", false
}

// A kind of credential has patterns that start with ~ or with a variable.
type kind struct {
	holds    string
	patterns []string
}

func kinds() []kind {
	const (
		config  = "$XDG_CONFIG_HOME/"
		data    = "$XDG_DATA_HOME/"
		support = "~/Library/Application Support/"
	)
	return []kind{
		{"SSH keys", []string{"~/.ssh"}},
		{"GPG or age keys", []string{"~/.gnupg", "$GNUPGHOME", config + "sops/age", support + "sops/age", "$SOPS_AGE_KEY_FILE"}},
		{"cloud logins", []string{
			"~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_CONFIG_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE",
			config + "gcloud", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS", "~/.boto", "~/.s3cfg",
			"~/.azure", "$AZURE_CONFIG_DIR", "~/.oci", "~/.kube", "$KUBECONFIG",
			config + "doctl", support + "doctl", config + "hcloud", config + "rclone", "$RCLONE_CONFIG", "~/.fly/config.yml",
			config + ".wrangler/config", "~/.wrangler/config", "~/Library/Preferences/.wrangler/config",
			data + "com.vercel.cli", support + "com.vercel.cli", config + "netlify", "~/Library/Preferences/netlify",
			config + "configstore/firebase-tools.json", config + "stripe", "~/.databrickscfg",
			"~/.terraform.d/credentials.tfrc.json", "~/.pulumi/credentials.json", "~/.vault-token",
		}},
		{"logins", []string{
			"~/.netrc", "$NETRC", "~/.authinfo", "~/.pgpass", "$PGPASSFILE", "~/.my.cnf", "~/.mylogin.cnf",
			"~/.git-credentials", config + "git/credentials", "~/.git-credential-cache", "$XDG_CACHE_HOME/git/credential",
			config + "gh/hosts.yml", "$GH_CONFIG_DIR/hosts.yml", config + "hub", config + "glab-cli", support + "glab-cli", "$GLAB_CONFIG_DIR",
		}},
		{"registry logins", []string{
			"~/.docker/config.json", "$DOCKER_CONFIG/config.json", config + "containers/auth.json",
			"$XDG_RUNTIME_DIR/containers/auth.json", "$REGISTRY_AUTH_FILE", config + "helm/registry", "~/Library/Preferences/helm/registry",
			"~/.npmrc", "$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig",
			"$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml",
			"~/.pypirc", config + "pypoetry/auth.toml", support + "pypoetry/auth.toml", data + "uv/credentials",
			"~/.gem/credentials", data + "gem/credentials", config + "composer/auth.json", "~/.composer/auth.json",
			"~/.m2/settings-security.xml", "$XDG_CACHE_HOME/huggingface/token", "$XDG_CACHE_HOME/huggingface/stored_tokens",
			"$HF_HOME/token", "$HF_HOME/stored_tokens", "$HF_TOKEN_PATH", "~/.kaggle/kaggle.json",
		}},
		{"another agent's login", []string{
			"$CLAUDE_CONFIG_DIR/.credentials.json", "$CLAUDE_CONFIG_DIR/.claude.json", "~/.claude.json", "$CODEX_HOME/auth.json",
			"~/.gemini/oauth_creds.json", "~/.gemini/.env", "~/.qwen/oauth_creds.json", "~/.pi/agent/auth.json",
			data + "opencode/auth.json", config + "github-copilot", config + "cursor/auth.json", "~/.ollama/id_ed25519",
		}},
		{"a keyring", []string{
			data + "keyrings", data + "kwalletd", data + "python_keyring", "~/.pki", "~/Library/Keychains",
			"~/.password-store", "$PASSWORD_STORE_DIR", data + "gopass", config + "op", config + "1Password",
			config + "Bitwarden", config + "Bitwarden CLI", support + "Bitwarden", support + "Bitwarden CLI",
		}},
		{"a browser's profile", []string{
			"~/.mozilla", config + "mozilla", "~/.librewolf", "~/.thunderbird", config + "google-chrome", config + "chromium",
			config + "BraveSoftware", config + "microsoft-edge", config + "vivaldi", config + "opera",
			"~/snap/firefox", "~/snap/chromium", "~/.var/app/org.mozilla.firefox", "~/.var/app/com.google.Chrome",
			"~/.var/app/org.chromium.Chromium", "~/.var/app/com.brave.Browser",
			support + "Firefox", support + "Google/Chrome", support + "Chromium", support + "BraveSoftware", support + "Microsoft Edge",
			support + "Vivaldi", support + "Arc", "~/Library/Safari", "~/Library/Cookies", "~/Library/Containers/com.apple.Safari",
		}},
		{"a shell's history", []string{
			"$HISTFILE", "~/.bash_history", "~/.bash_sessions", "~/.sh_history", "~/.history", "~/.histfile",
			"$ZDOTDIR/.zsh_history", "$ZDOTDIR/.zhistory", "$ZDOTDIR/.zsh_sessions",
			"$XDG_STATE_HOME/bash/history", "$XDG_STATE_HOME/zsh/history", data + "fish/fish_history", data + "atuin",
			config + "nushell/history.txt", config + "nushell/history.sqlite3",
			"~/.python_history", "~/.node_repl_history", "~/.psql_history", "~/.mysql_history", "~/.sqlite_history", "~/.rediscli_history",
		}},
	}
}

// IsEnvFile reports whether a file of this name holds a project's secrets:
// .env, .env.local and prod.env do, and .env.example does not.
func IsEnvFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	named := strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || name == ".envrc" || name == ".dev.vars"
	if !named {
		return false
	}
	for _, word := range words(name) {
		switch word {
		case "EXAMPLE", "EXAMPLES", "SAMPLE", "TEMPLATE", "TMPL", "TPL", "DIST", "DEFAULT", "DEFAULTS", "SCHEMA",
			"J2", "MD", "JS", "MJS", "CJS", "TS", "GO":
			return false
		}
	}
	return true
}

// words splits a name, in capitals, at all but its letters and digits.
func words(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
}
