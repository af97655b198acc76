package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"chi/engine/model/modeltest"
)

// hostConfig is the start of a config.yml whose host, local, is the server at url.
func hostConfig(url string) string {
	return "hosts:\n  local:\n    url: " + url + "\n    key_env: LOCAL_KEY\n    models: {priced: {price: {input: 1, output: 2}}}\n"
}

// serve REPLY... starts a model server for the rest of a transcript, and writes
// the user's config.yml: the host local, then $WORK/config.yml if there is one.
//
// A reply is 'say TEXT', 'call TOOL JSON' or 'refuse MESSAGE'. After the last,
// the server says "Done." It describes the newest request in $WORK/request.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	var replies []modeltest.Reply
	for _, arg := range args {
		switch kind, rest, _ := strings.Cut(arg, " "); kind {
		case "say":
			replies = append(replies, modeltest.Say(rest))
		case "call":
			name, arguments, _ := strings.Cut(rest, " ")
			replies = append(replies, modeltest.Call(name, arguments))
		case "refuse":
			replies = append(replies, modeltest.Error(http.StatusBadRequest, rest))
		default:
			ts.Fatalf("unknown reply %q", arg)
		}
	}
	work := ts.Getenv("WORK")
	var mu sync.Mutex
	server := httptest.NewServer(modeltest.Handler(func(request modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		if err := os.WriteFile(filepath.Join(work, "request"), []byte(describeModelRequest(request)), 0o600); err != nil {
			return modeltest.Error(http.StatusBadRequest, err.Error())
		}
		if len(replies) == 0 {
			return modeltest.Say("Done.")
		}
		reply := replies[0]
		replies = replies[1:]
		return reply
	}))
	ts.Defer(server.Close)

	more, _ := os.ReadFile(filepath.Join(work, "config.yml"))
	dir := filepath.Join(ts.Getenv("HOME"), ".config", "chi")
	ts.Check(os.MkdirAll(dir, 0o700))
	ts.Check(os.WriteFile(filepath.Join(dir, "config.yml"), []byte(hostConfig(server.URL+"/v1")+string(more)), 0o600))
	ts.Setenv("LOCAL_KEY", "key-for-local")
}

func describeModelRequest(request modeltest.Request) string {
	var text strings.Builder
	fmt.Fprintf(&text, "model: %s\nauthorization: %s\nthinking: %s\ntools: %s\n",
		request.Model, request.Header.Get("Authorization"), request.ReasoningEffort, strings.Join(request.ToolNames(), " "))
	for _, message := range request.Messages {
		fmt.Fprintf(&text, "%s: %s\n", message.Role, message.Content)
	}
	return text.String()
}
