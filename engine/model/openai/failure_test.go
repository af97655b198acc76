package openai

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/model/modeltest"
	"chi/engine/model/remote"
)

func TestWhatMayPassIsRetried(t *testing.T) {
	t.Parallel()
	void := deltaOf(`"content":"void"`)
	for reason, reply := range map[string]modeltest.Reply{
		"HTTP 503 Service Unavailable: loading": modeltest.Error(503, "loading"),
		"HTTP 429":                              modeltest.Error(429, "too many tokens for the maximum context length"),
		"Failed to call a function":             modeltest.Status(400, `{"error":{"message":"Failed to call a function.","code":"tool_use_failed"}}`),
		"upstream died":                         modeltest.Events(void, `{"error":{"code":502,"message":"upstream died"}}`, "[DONE]"),
		"runner stopped":                        modeltest.Events(void, `{"error":"runner stopped"}`),
		"Overloaded":                            modeltest.Raw("data: " + void + "\n\nevent: error\ndata: {\"type\":\"overloaded_error\",\"message\":\"Overloaded\"}\n\n"),
		"failed while it answered":              modeltest.Events(void, finishOf("error"), "[DONE]"),
		"broke off before its end":              modeltest.Events(void, piece(0, "a", "read", "{}")),
		"broke off":                             modeltest.Raw(""),
		"unexpected end of JSON":                modeltest.Events(void, `{"choi`, "[DONE]"),
		"unexpected EOF":                        modeltest.Events(void).Header("Content-Length", "9999"),
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			tr := open(t, modeltest.Start(t, reply, modeltest.Say("whole")).URL)
			if got := tr.ask(t, hello()).Message; got.Text != "whole" || got.Calls != nil || tr.text != "whole" || len(tr.retries) != 1 {
				t.Fatalf("message = %+v, streamed as %q after %v", got, tr.text, tr.retries)
			}
			wantIn(t, tr.retries[0].Reason, reason)
		})
	}
}

func TestRetriesBackOffAndEnd(t *testing.T) {
	t.Parallel()
	server := modeltest.StartFunc(t, func(modeltest.Request) modeltest.Reply {
		return modeltest.Error(500, "oops").Header("Retry-After", "soon")
	})
	tr := open(t, server.URL)
	_ = tr.fail(t, "local:m: HTTP 500 Internal Server Error: oops (tried 5 times)", "hint: try again later")
	if len(server.Requests()) != 5 || len(tr.retries) != 4 {
		t.Fatalf("%d requests, retries %v", len(server.Requests()), tr.retries)
	}
	for i, retry := range tr.retries {
		if retry.Attempt != i+1 || retry.Wait < time.Millisecond<<i {
			t.Errorf("retry %d = %+v", i, retry)
		}
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	busy := modeltest.Error(429, "slow down")
	tr := open(t, modeltest.Start(t, busy.Header("Retry-After", "0.02"), busy.Header("Retry-After-Ms", "30"), modeltest.Say("ok")).URL)
	if tr.ask(t, hello()); tr.retries[0].Wait != 20*time.Millisecond || tr.retries[1].Wait != 30*time.Millisecond {
		t.Errorf("retries = %v", tr.retries)
	}
}

// A second request would fail these tests, as the server has one reply.
func TestLastingFailuresNameCauseAndFix(t *testing.T) {
	t.Parallel()
	busy := modeltest.Error(429, "slow down")
	page := "<!DOCTYPE html><html><head><title>Sign in</title></head><body>" + strings.Repeat("<p>words</p>", 9000)
	for name, test := range map[string]struct {
		reply      modeltest.Reply
		cause, fix string
	}{
		"a bad key":         {modeltest.Error(401, "Incorrect API key"), "HTTP 401 Unauthorized: Incorrect API key", "LOCAL_KEY"},
		"no such model":     {modeltest.Error(404, "model 'm' not found"), "not found", `has a model named "m"`},
		"no credit":         {modeltest.Status(429, `{"error":{"message":"Over quota","code":"insufficient_quota"}}`), "Over quota", "credit"},
		"no tools":          {modeltest.Error(400, "m does not support tools"), "support tools", "can call tools"},
		"a wait of days":    {busy.Header("Retry-After", "1382400"), "wait 16 days", "try again then"},
		"a wait of ages":    {busy.Header("Retry-After", "1e300"), "wait 36500 days", "try again then"},
		"a wait to a date":  {busy.Header("Date", "Mon, 01 Jan 2024 00:00:00 GMT").Header("Retry-After", "Mon, 01 Jan 2024 00:01:01 GMT"), "wait 1m1s", "then"},
		"an error page":     {modeltest.Status(405, page), "a web page: Sign in", "hosts.local.url"},
		"an untitled page":  {modeltest.Status(405, strings.ReplaceAll(page, "title", "style")), "a web page: words words", "hosts.local.url"},
		"a page with 200":   {modeltest.Raw(page), "not a model's answer: a web page: Sign in", "hosts.local.url"},
		"other JSON":        {modeltest.Raw(`{"status":"ok"}`), `not a model's answer: {"status":"ok"}`, "hosts.local.url"},
		"a wrong endpoint":  {modeltest.Raw(`{"error":"Unexpected endpoint or method."}`), "Unexpected endpoint", "hosts.local.url"},
		"a provider's text": {modeltest.Status(400, `{"error":{"message":"Provider error","metadata":{"raw":"bad\u001b[2J schema"}}}`), "Provider error: bad schema", "check"},
		"in the stream":     {modeltest.Events(deltaOf(`"content":"x"`), `{"error":{"type":"invalid_request_error","message":"no"}}`), "reported an error: no", "check"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := open(t, modeltest.Start(t, test.reply).URL).fail(t, test.cause)
			wantIn(t, hint.Of(err), test.fix)
			if len(err.Error()) > 500 || errors.Is(err, model.ErrOverflow) {
				t.Errorf("error = %v", err)
			}
		})
	}
}

func TestOverflow(t *testing.T) {
	t.Parallel()
	for i, reply := range []modeltest.Reply{
		modeltest.Error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
		modeltest.Error(400, "This model's Maximum Context Length is 8192 tokens"),
		modeltest.Status(400, `{"error":{"message":"No.","code":"context_length_exceeded"}}`),
		modeltest.Status(400, `[{"error":{"message":"The input token count exceeds the maximum number of tokens allowed"}}]`),
		modeltest.Error(500, "Context size has been exceeded."),
		modeltest.Status(413, ""),
		modeltest.Status(413, `{"error":{"message":"Request too large for model m on tokens per minute (TPM): Limit 6000, Requested 6294","code":"rate_limit_exceeded"}}`),
		modeltest.Error(429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 42389."),
		modeltest.Raw(`error: {"code":400,"message":"the request exceeds the available context size"}` + "\n\n"),
	} {
		if err := open(t, modeltest.Start(t, reply).URL).fail(t); !errors.Is(err, model.ErrOverflow) {
			t.Errorf("reply %d: error = %v", i, err)
		}
	}
}

func TestEndlessCallsAreRefused(t *testing.T) {
	t.Parallel()
	url := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for i, err := 0, error(nil); err == nil; i++ {
			_, err = fmt.Fprintf(w, "data: %s\n\n", piece(i, "", "list", ""))
		}
	}))
	_ = open(t, url).fail(t, "more than 1024 tool calls", "repeating itself")
}

// The answer starts nearly full, since 16 MiB of JSON take seconds under the race detector.
func TestEveryPartCountsTowardsTheAnswersLimit(t *testing.T) {
	t.Parallel()
	const ten = "0123456789"
	for _, chunk := range []string{
		deltaOf(`"content":"` + ten + `"`),
		deltaOf(`"reasoning":"` + ten + `"`),
		deltaOf(`"reasoning_details":[{"data":"` + ten + `"}]`),
		piece(0, "", "", ten),
	} {
		got := &answer{progress: func(model.Progress) {}, size: remote.MaxBytes - 15}
		if err := got.gather(strings.NewReader(chunk+chunk), func() {}); !errors.Is(err, remote.ErrTooLarge) {
			t.Errorf("%s: error = %v", chunk, err)
		}
	}
}

// refusingAddress is a port that this test holds, and on which nothing listens.
func refusingAddress(t *testing.T) string {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(listen(t, http.NotFoundHandler()), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

func TestWrongAddressesFailAtOnce(t *testing.T) {
	t.Parallel()
	root := strings.TrimSuffix(modeltest.Start(t).URL, "/v1")
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for url, want := range map[string][]string{
		root:                           {"HTTP 404", "end in /v1"},
		"http://" + refusingAddress(t): {"connection refused", "start the server"},
		strings.Replace(root, "http", "https", 1): {"use http://"},
		untrusted.URL: {"certificate authority"},
	} {
		tr := open(t, url)
		if _ = tr.fail(t, want...); tr.retries != nil {
			t.Errorf("%s was retried: %v", url, tr.retries)
		}
	}
}

func TestHostWithoutAKey(t *testing.T) {
	t.Parallel()
	server := modeltest.Start(t, modeltest.Error(401, "who?"))
	_ = open(t, server.URL, func(target *remote.Target) { target.Host.KeyEnv = "" }).fail(t, "no key was sent", "hosts.local.key_env")
	if got := server.Requests()[0].Header.Values("Authorization"); got != nil {
		t.Errorf("Authorization = %q", got)
	}
}

func TestKeysAreNeverShown(t *testing.T) {
	t.Parallel()
	const echo = "bad " + testKey + ", url-password and query-secret"
	withSecrets := func(url string) string {
		return strings.Replace(url, "//", "//me:url-password@", 1) + "?key=query-secret"
	}
	server := modeltest.Start(t,
		modeltest.Error(400, "reasoning_effort: "+echo),
		modeltest.Error(500, strings.Repeat("x", 390)+testKey),
		modeltest.Events(`{"error":"`+echo+`"}`),
		modeltest.Error(404, echo),
		modeltest.Raw("<p>"+echo),
		modeltest.Status(301, "").Header("Location", "/"+testKey+"?key=query-secret"))
	request := hello()
	request.Thinking = "low"
	for _, url := range []string{server.URL, server.URL, server.URL, "http://" + refusingAddress(t) + "/" + testKey} {
		var shown bytes.Buffer
		tr := open(t, withSecrets(url), func(target *remote.Target) {
			target.Log = slog.New(slog.NewTextHandler(&shown, &slog.HandlerOptions{Level: slog.LevelDebug}))
		})
		_, err := tr.Generate(t.Context(), request, tr.note)
		wantIn(t, shown.String(), "[redacted]")
		fmt.Fprintln(&shown, hint.Text(err), tr.retries, tr.warnings)
		for _, secret := range []string{testKey[:8], "url-password", "query-secret"} {
			if strings.Contains(shown.String(), secret) {
				t.Errorf("%s is in %s", secret, &shown)
			}
		}
	}
}

func TestRedirectsStayOnTheServer(t *testing.T) {
	t.Parallel()
	var strayed atomic.Bool
	other := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	moved := modeltest.Status(307, "")
	server := modeltest.Start(t, moved.Header("Location", "/v1/chat/completions?again"), modeltest.Say("ok"), moved.Header("Location", other+"/v1"))
	tr := open(t, server.URL)
	tr.ask(t, hello())
	if _ = tr.fail(t, other+"/v1, which chi does not follow", "hosts.local.url"); strayed.Load() {
		t.Error("the redirect to another server was followed")
	}
}
