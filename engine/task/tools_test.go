package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chi/engine/config"
	"chi/engine/guard"
	"chi/engine/hint"
)

func TestResults(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args string
		want []string
	}{
		"success": {`"command":"printf '\\033[31mred\\033[0m\\n'; echo $A >&2","env":{"A":"it's"}`, []string{`"status":"completed","exit_code":0,"elapsed_ms":`, `"output_tail":"red\nit's\n","truncated":false}`}},
		"failure": {`"command":"exit 7"`, []string{`"status":"failed","exit_code":7`}},
		"signal":  {`"command":"kill -USR1 $$"`, []string{`"status":"failed","signal":"SIGUSR1","elapsed_ms"`}},
		"timeout": {`"command":"sleep 600","task_timeout_ms":"1"`, []string{`"status":"failed","signal":"SIGTERM","kill_kind":"timeout"`}},
		"yes":     {`"command":"yes"`, []string{`"status":"failed"`, `"kill_kind":"output_cap"`, `y\ny\n","truncated":true,"output_file":`}},
		"no leak": {`"command":"env; for n in 3 4 5 6; do : 2>/dev/null >&$n && echo open $n; done | wc -l | sed 's/.*0/no descriptors/'"`, []string{"no descriptors"}},

		"watch success":   {`"command":"printf 'listen'; sleep .01; printf 'ing'; sleep 600","watch":{"success_when":[{"output_contains":"listening"}]}`, []string{`"status":"running","watch_result":"success","watch_match":"output_contains listening"`}},
		"watch failure":   {`"command":"echo EADDRINUSE; sleep 600","watch":{"failure_when":[{"output_matches":"^E[A-Z]+$"}]}`, []string{`"status":"failed"`, `"kill_kind":"watch_failure","watch_result":"failure"`}},
		"watch too late":  {`"command":"echo oops","watch":{"failure_when":[{"output_contains":"oops"}]}`, []string{`"status":"failed"`, `"kill_kind":"watch_failure"`}},
		"watch timeout":   {`"command":"sleep 600","watch":{"success_when":[{"json_path_exists":"a"}],"timeout_ms":1}`, []string{`"kill_kind":"watch_failure","failure_kind":"watch_timeout","watch_result":"unmet"`}},
		"watch good code": {`"command":"exit 1","watch":{"success_when":[{"exit_code":1}]}`, []string{`"status":"completed","exit_code":1,"watch_result":"success"`}},
		"watch bad code":  {`"command":"true","watch":{"failure_when":[{"exit_code":0}]}`, []string{`"status":"failed","exit_code":0,"watch_result":"failure"`}},
		"watch unmet":     {`"command":"true","watch":{"success_when":[{"output_contains":"up"}]}`, []string{`"status":"completed","exit_code":0,"watch_result":"unmet"`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t, t.TempDir(), func(o *Options) { o.Config.OutputMB = 1 })
			result := s.call("async_run", `{"mode":"sync",`+c.args+`}`)
			contains(t, result, c.want...)
			if note := s.Pending(); note.Text != "" || strings.Contains(result, "GOGC") {
				t.Errorf("result %s, and news %q", result, note.Text)
			}
			if info, err := os.Stat(s.List("")[0].OutputFile); err != nil || name == "yes" && info.Size() != 1<<20 {
				t.Errorf("output file: %v, %v", info, err)
			}
		})
	}
}

func TestNeitherATimeoutNorACancelKills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, gate := open(t, dir), newFifo(t, dir, "gate")
	contains(t, s.call("async_run", `{"name":"slow","command":"read <gate; echo late","mode":"sync","timeout_ms":1}`), `"status":"running"`)
	contains(t, s.call("async_run", `{"name":"quick","command":"true"}`), `"name":"quick","status":"running"}`)
	slow := s.List("")[0].ID
	s.await("quick")
	contains(t, s.call("async_wait", `{"task_ids":["slow","quick"],"timeout_ms":1}`), `"status":"completed"`, `"timed_out":true,"not_ready":["`+slow+`"]`)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if result, err := try(cancelled, s.Manager, "async_wait", `{"task_ids":["slow"]}`); !errors.Is(err, context.Canceled) || result.Marks != nil {
		t.Errorf("got %+v, %v", result, err)
	}
	contains(t, s.call("async_status", `{}`), `"name":"slow","status":"running"`, `"name":"quick","status":"completed"`)
	gate.release(t)
	if note := s.nextNote(); !strings.Contains(note.Text, "late") || len(note.Marks) != 1 {
		t.Errorf("note = %+v", note)
	}
}

func TestKillReachesGrandchildrenThatIgnoreTerm(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, alive := open(t, dir), newFifo(t, dir, "alive")
	task := s.start(stubborn)
	_, ended := alive.held(t)
	for range 2 {
		contains(t, s.call("async_kill", `{"task_id":"`+task.ID+`"}`), `"status":"killed","signal":"SIGTERM","kill_kind":"user"`)
	}
	ended()
	if note := s.Pending(); note.Text != "" {
		t.Errorf("told twice: %s", note.Text)
	}
}

func TestAnswersStayJSONWithinTheLimit(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir())
	s.call("async_run", `{"name":"n","command":"echo first; yes '\"\"\"é' | head -n 30000; echo last"}`)
	s.await("n")
	contains(t, s.call("async_logs", `{"task_id":"n","max_bytes":6,"tail":false}`), `"output_head":"first\n","truncated":true`)
	if s.Pending().Text == "" {
		t.Error("the start of the output stood in for the result")
	}
	contains(t, s.call("async_logs", `{"task_id":"n","max_bytes":7}`), `"output_tail":"\nlast\n","truncated":true`)
	if all := s.call("async_logs", `{"task_id":"n","max_bytes":1e9}`); len(all) < 40<<10 || s.Pending().Text != "" {
		t.Errorf("got %d bytes", len(all))
	}
	if many := s.call("async_wait", `{"task_ids":[`+strings.Repeat(`"n",`, 99)+`"n"]}`); strings.Count(many, `last\n`) != 100 {
		t.Errorf("some tails are missing: %.1000s", many)
	}
}

func TestBadInputIsRefusedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir())
	for args, want := range map[string]string{
		`"mode":"later"`:             "mode",
		`"mode":"delayed"`:           "needs delay_ms",
		`"mode":"sync","delay_ms":5`: "takes no delay_ms",
		`"task_timeout_ms":-5`:       "must be from 0",
		`"cwd":"missing"`:            "name a folder that exists",
		`"cwd":"/dev/null"`:          "not a directory",
		`"env":{"A B":"x"}`:          "not a variable's name",
		`"env":{"BASH_ENV":"x"}`:     "may not set BASH_ENV",
		`"env":{"IFS":""}`:           "the shell sets itself",
		`"env":{"A":"\u0000"}`:       "NUL",
		`"watch":{"success_when":[{"output_matches":"("}]}`: "missing closing )",
		`"watch":{"success_when":[{"contains":"x"}]}`:       "contains",
	} {
		if _, err := try(t.Context(), s.Manager, "async_run", `{"command":"true",`+args+`}`); err == nil || !strings.Contains(hint.Text(err), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
	if _, err := try(t.Context(), s.Manager, "async_run", `{"command":" "}`); err == nil {
		t.Error("ran nothing")
	}
	if _, err := os.Stat(s.options.Dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the session's folder was made: %v", err)
	}

	task := s.start("true")
	for name, args := range map[string]string{"async_logs": `{"task_id":"../x"}`, "async_kill": `{"task_id":"../x"}`, "async_wait": `{"task_ids":["../x"]}`} {
		_, err := try(t.Context(), s.Manager, name, args)
		contains(t, hint.Text(err), `there is no task "../x"`, task.ID+" (true)")
	}
}

func TestTheGuardJudgesACallsVariables(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, env := open(t, dir), config.Environ{"HOME=" + filepath.Join(dir, "home")}
	dirs, err := config.FindDirs(env)
	must(t, err)
	policy := guard.NewPolicy(guard.Options{Dirs: dirs, Env: env, Project: config.FindProject(dir)})
	verdict := func(value string) guard.Verdict {
		args := json.RawMessage(fmt.Sprintf(`{"command":"echo >\"$TMPDIR/config.yml\"","env":{"A":"'\n#","TMPDIR":%q}}`, value))
		targets, err := s.targets(t.Context(), args)
		must(t, err)
		return guard.Decide(policy.Votes(guard.Call{Tool: "async_run", Args: args, Targets: targets})).Verdict
	}
	if harmless, harmful := verdict(dir), verdict(dirs.Config); harmless != guard.Allow || harmful == guard.Allow {
		t.Errorf("verdicts: %v, %v", harmless, harmful)
	}
}

func TestToolsAreTerse(t *testing.T) {
	t.Parallel()
	size := 0
	for _, tool := range open(t, t.TempDir()).Tools() {
		must(t, tool.Schema.Err())
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema.JSON())
	}
	if t.Log(size, "bytes"); size > 2400 {
		t.Errorf("the tools add %d bytes to every request", size)
	}
}
