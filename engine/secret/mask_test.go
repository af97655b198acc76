package secret

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestIsVariable(t *testing.T) {
	t.Parallel()
	for name := range strings.FieldsSeq(`PGPASSWORD API_KEY TOKEN STRIPE_SECRET_KEY GITHUB_PAT MYSQL_PWD DB_PASS SECRET_KEY_BASE OPENAI_API_KEY_2
		OPENAI_KEY my_api_key AWS_ACCESS_KEY_ID AWS_BEARER_TOKEN_BEDROCK npm_config_//host/:_authToken YARN_NPM_AUTH_IDENT NPM_CONFIG_OTP SSHPASS`) {
		if !IsVariable(name, "x") {
			t.Errorf("%s is no secret", name)
		}
	}
	for name := range strings.FieldsSeq(`SSH_AUTH_SOCK KEYMAP TOKENIZERS_PARALLELISM PATH PWD OLDPWD SSH_ASKPASS XAUTHORITY MAX_TOKENS GIT_CONFIG_KEY_0
		PASSWORD_STORE_DIR TOKEN_FILE STRIPE_PUBLISHABLE_KEY GNOME_KEYRING_CONTROL MONKEY _`) {
		if IsVariable(name, "x") {
			t.Errorf("%s is a secret", name)
		}
	}
	for value, want := range map[string]bool{
		"postgres://app:pw@db/app": true, "redis://:pw@db": true, "Server=db;Password=pw": true, "jdbc:x://db/a?user=u&password=pw": true,
		"postgres://app@db:5432/app": false, "https://example.com:8080/a@b": false, "ssh://git@host/a": false, "": false,
	} {
		if IsVariable("DATABASE_URL", value) != want {
			t.Errorf("%q: want %v", value, want)
		}
	}
}

func TestMask(t *testing.T) {
	t.Parallel()
	const pem = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB1\n-----END PRIVATE KEY-----"
	for _, c := range []struct{ name, value, text, want string }{
		{"TOKEN", "ab12cd34ef", "a ab12cd34efab12cd34ef b", "a [masked:TOKEN][masked:TOKEN] b"},
		{"TOKEN", `a"b/12 cd34`, `{"t":"a\"b/12 cd34"} ?t=a%22b%2F12+cd34`, `{"t":"[masked:TOKEN]"} ?t=[masked:TOKEN]`},
		{"TOKEN", "ab12cd34ef56gh78", "x=ab12cd34ef[… 2 KiB more] ab12…", "x=[masked:TOKEN][… 2 KiB more] ab12…"},
		{"TOKEN", "ab12cd34ef", "\x1b[1ma\n=ab\x1b[31m12\x1b[mcd34ef\n", "\x1b[1ma\n=[masked:TOKEN]\n"},
		{"KEY", pem, "-----BEGIN PRIVATE KEY-----\r\n  MIIEvQIBADANBgkqhkiG9w0B\r\n", "-----BEGIN PRIVATE KEY-----\r\n  [masked:KEY]\r\n"},
		{"DB_URL", "postgres://app:s3cr%21t-pw@db/app", "postgres://app:s3cr%21t-pw@db s3cr!t-pw", "postgres://app:[masked:DB_URL]@db [masked:DB_URL]"},
		{"DB_URL", "postgres://app:hunter@db/app", "postgres://app:hunter@db hunter", "postgres://[masked:DB_URL]@db hunter"},
	} {
		if got := (Masker{}).With(InVariable(c.name, c.value)...).Mask(c.text); got != c.want {
			t.Errorf("%s=%s: got %q, want %q", c.name, c.value, got, c.want)
		}
	}
	for _, value := range []string{
		"true", "abc123", "postgres", "development", "12345678", "Password123", "not-needed", "your-api-key-here", "${OTHER_KEY_1}", "/run/secrets/db.txt",
	} {
		if got := (Masker{}).With(InVariable("API_KEY", value)...).Mask(value); got != value {
			t.Errorf("%q is masked", value)
		}
	}
	if url := "postgres://postgres:postgres@db"; (Masker{}).With(InVariable("DB_URL", url)...).Mask(url) != url {
		t.Error("a default login is masked")
	}
}

func TestWriterMasksHoweverTheTextIsCut(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	secrets := []Secret{{"A", "ab12ab12xy"}, {"B", "12xyZZ99zz"}, {"C", "ab12ab12xy-and-more"}}
	masker := Masker{}.With(secrets...)
	parts := []string{"ab12", "ab12ab12xy", "ZZ99zz", "-and-more", "\n", " ", "12xy"}
	for range 2000 {
		var text, got strings.Builder
		for range 12 {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		w := NewWriter(&got, func() Masker { return masker })
		for rest := text.String(); rest != ""; {
			n := 1 + random.IntN(min(len(rest), 15))
			_, _ = w.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		if err := w.Flush(); err != nil || got.String() != masker.Mask(text.String()) {
			t.Fatalf("%q: got %q, want %q (%v)", text.String(), got.String(), masker.Mask(text.String()), err)
		}
		for _, s := range secrets {
			if strings.Contains(got.String(), s.Value) {
				t.Fatalf("%q holds %s", got.String(), s.Name)
			}
		}
	}
}

func writeFile(tb testing.TB, path, text string) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
}

func TestKnownFollowsEnvFiles(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	writeFile(t, root+"/.env", "\uFEFFA_KEY=value-a-1 # note\r\nnot a line\r\nexport B_TOKEN = \"value \\\"b\\\" 2\"\r\nC_SECRET='value#c#3' # note\r\n"+
		"# D_KEY=value-d-4\r\nBAD=\"open\r\nPORT=value-p-5\r\nE_KEY=\"value-e-6\r\nvalue-e-7\"\r\n")
	writeFile(t, root+"/apps/api/.env.local", "F_KEY=value-f-8")
	writeFile(t, root+"/.env.example", "G_KEY=value-g-9")
	writeFile(t, root+"/node_modules/x/.env", "G_KEY=value-g-9")
	known := Watch(Sources{Folders: []string{root}, Tree: root})
	want := func(text, masked string) {
		t.Helper()
		if got := strings.ReplaceAll(known.Current().Mask(text), MaskStart, "["); got != masked {
			t.Errorf("got %q, want %q", got, masked)
		}
	}
	want(`value-a-1 value "b" 2 value#c#3 value-d-4 value-p-5 value-e-6 value-e-7 value-f-8 value-g-9`,
		"[A_KEY] [B_TOKEN] [C_SECRET] [D_KEY] value-p-5 [E_KEY] [E_KEY] [F_KEY] value-g-9")

	writeFile(t, root+"/apps/api/.env.local", "F_KEY=value-f-0")
	writeFile(t, root+"/apps/new/.env", "H_KEY=value-h-1")
	want("value-f-8 value-f-0 value-h-1", "[F_KEY] [F_KEY] [H_KEY]")
}

// BenchmarkScreening is the cost of one result of 10 KiB, with 20 secrets, in a project of 1,000 folders.
func BenchmarkScreening(b *testing.B) {
	root := b.TempDir()
	var env strings.Builder
	for i := range 1000 {
		writeFile(b, fmt.Sprintf("%s/p%d/q%d/a.go", root, i/30, i), "")
		if i < 20 {
			fmt.Fprintf(&env, "K%d_KEY=%x\n", i, rand.Uint64())
		}
	}
	writeFile(b, root+"/.env", env.String())
	time.Sleep(clockTick)
	known, text := Watch(Sources{Folders: []string{root}, Tree: root}), strings.Repeat("func main() { fmt.Println(\"hello, world\", 42) }\n", 220)
	known.Current()
	for b.Loop() {
		known.Current().Mask(text)
	}
}
