package secret

import (
	"net/url"
	"slices"
	"strings"
)

// A Secret is a value that the model is not to see, and the name that it goes by.
type Secret struct{ Name, Value string }

// IsVariable reports whether a variable holds a secret, by its name or by a password in its value.
func IsVariable(name, value string) bool { return IsName(name) || len(passwordsIn(name, value)) > 0 }

// IsName reports whether a name says that its value is a secret, as
// PGPASSWORD does, and TOKEN_FILE and SSH_AUTH_SOCK do not.
func IsName(name string) bool {
	all := words(name)
	if len(all) == 0 {
		return false
	}
	joined, last := "_"+strings.Join(all, "_")+"_", all[len(all)-1]
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(joined, part) })
	}
	switch {
	case has("CREDENTIAL", "_ACCESS_KEY_ID_", "_AUTH_IDENT_", "_AUTH_CONFIG_"), has("NPM_") && last == "OTP":
		return true
	case describesSecret(last):
		return false
	case has("PASSWORD_", "PASSWD_", "PASSPHRASE_", "SECRET_", "_SECRETS_", "TOKEN_", "APIKEY_", "SECRETKEY_", "PRIVATEKEY_", "_SSHPASS_",
		"_API_KEY_", "_API_KEYS_", "_ACCESS_KEY_", "_PRIVATE_KEY_", "_PAT_"):
		return true
	case last == "KEY":
		return !has("_PUBLIC_", "_PUBLISHABLE_", "_CACHE_KEY_", "_SORT_KEY_", "_PARTITION_KEY_", "_PROJECT_KEY_")
	}
	return len(all) > 1 && slices.Contains([]string{"PASS", "PWD", "AUTH"}, last)
}

// describesSecret reports whether a name that ends in word tells about a secret, and holds none.
func describesSecret(word string) bool {
	switch word {
	case "FILE", "PATH", "DIR", "URL", "URI", "ENDPOINT", "HOST", "NAME", "ID", "ARN", "TYPE", "HEADER", "PREFIX", "COMMAND", "CMD", "HELPER",
		"PROVIDER", "BACKEND", "STORE", "TTL", "TIMEOUT", "EXPIRY", "EXPIRATION", "IN", "SECONDS", "MINUTES", "DAYS", "LENGTH", "LIMIT", "COUNT",
		"ENABLED", "REQUIRED", "ALGORITHM", "VERSION":
		return true
	}
	return false
}

// InVariable returns what is to be masked of a variable: nothing, its value, or the passwords in that.
func InVariable(name, value string) []Secret {
	found := passwordsIn(name, value)
	if IsName(name) && !isLocation(value) {
		found = append(found, Secret{name, value})
	}
	return found
}

// isLocation reports whether value is the path of a secret. A key in base64 may start with a slash too.
func isLocation(value string) bool {
	rooted := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../")
	return rooted && (strings.ContainsAny(value, "._-") || value == strings.ToLower(value))
}

// passwordsIn finds those of addresses (scheme://user:password@host) and of connection strings (password=…).
func passwordsIn(name, value string) []Secret {
	var found []Secret
	for _, address := range strings.Split(value, "://")[1:] {
		authority := address[:strings.IndexAny(address+" ", "/ \n")]
		login := authority[:max(strings.LastIndexByte(authority, '@'), 0)]
		user, password, _ := strings.Cut(login, ":")
		switch decoded, _ := url.PathUnescape(password); {
		case password == "" && len(user) >= tokenLength && isDistinctive(user): // a token in place of the user
			found = append(found, Secret{name, user})
		case password == "":
		case isDistinctive(password) || isCommon(password):
			found = append(found, Secret{name, password}, Secret{name, decoded})
		default: // too short to be masked alone
			found = append(found, Secret{name, login})
		}
	}
	if !strings.Contains(value, "=") {
		return found
	}
	for _, field := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(";&? ", r) }) {
		key, password, _ := strings.Cut(field, "=")
		if password != "" && slices.Contains([]string{"password", "pwd", "accountkey", "sharedaccesskey"}, strings.ToLower(key)) && field != value {
			found = append(found, Secret{name, password})
		}
	}
	return found
}

const (
	// minLength is that of the shortest value that is masked.
	minLength = 8
	// longLength is where a value of plain words is no longer likely to stand in code by chance.
	longLength = 14
	// tokenLength is where a user's name is more likely a token.
	tokenLength = 20
)

// isDistinctive reports whether text that holds value is likely to hold it as the secret.
func isDistinctive(value string) bool {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	only := func(set string) bool { return strings.Trim(value, set+"-_. ") == "" }
	switch {
	case len(value) < minLength, isCommon(value):
		return false
	case len(value) >= longLength:
		return true
	}
	return !only(lower) && !only(upper) && !only(digits)
}

// isCommon knows the usual defaults, and what stands in a file until the secret is filled in.
func isCommon(value string) bool {
	if strings.HasPrefix(value, "${") || strings.HasPrefix(value, "$(") || strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">") {
		return true
	}
	name := "_" + strings.Join(words(value), "_") + "_"
	if slices.ContainsFunc([]string{"_YOUR_", "_CHANGE_ME_", "_CHANGEME_", "_REPLACE_ME_", "_PLACEHOLDER_", "_XXXXXX"},
		func(part string) bool { return strings.Contains(name, part) }) {
		return true
	}
	switch strings.TrimRight(strings.ToLower(value), "0123!") {
	case "", "password", "passw0rd", "pass", "secret", "postgres", "mysql", "redis", "root", "admin", "user", "guest", "test", "example", "dev", "minioadmin":
		return true
	}
	return false
}
