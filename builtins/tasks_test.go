package builtins_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	. "chi/builtins/sessiontest"
	"chi/engine"
	"chi/engine/event"
)

func TestTasks(t *testing.T) {
	t.Parallel()
	Start(t, Setup{Bundles: []Files{Suite(t, "permissions: {shell: true}", "testdata/tasks.js")}, Config: patient}).RunSuite(t)
}

func TestTasksNeedAPermission(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Bundles: []Files{evaluator("none", ""), evaluator("run", "permissions: {run: [echo]}")}, Config: patient})
	for _, call := range []string{`start({argv: ["echo"]})`, `list()`, `wait("a")`, `logs("a")`, `kill("a")`} {
		expect(t, s, "/none return ctx.tasks."+call+".catch((e) => e.name)", `"PermissionError"`)
	}
	for _, options := range []string{`{command: "echo"}`, `{argv: ["true"]}`, `{argv: ["sh", "-c", "echo"]}`, `{argv: ["echo"], env: {A: "b"}}`, `{argv: ["echo"], cwd: "/"}`} {
		expect(t, s, "/run return ctx.tasks.start("+options+").catch((e) => e.name)", `"PermissionError"`)
	}
	expect(t, s, `/run await ctx.tasks.start({name: "a", argv: ["echo", "$HOME; true"]}); await ctx.tasks.wait("a");
		return [(await ctx.tasks.logs("a")).text, (await ctx.tasks.list()).length]`, `["$HOME; true\n",1]`)
}

func TestABundleReachesOnlyItsOwnTasks(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Bundles: []Files{evaluator("a", "permissions: {shell: true}"), evaluator("b", "permissions: {shell: true}")}, Config: patient})
	for _, name := range []string{"a", "b"} {
		s.Command("/" + name + ` chi.on("task_finished", ({task}, ctx) => ctx.notify("heard of " + task.name));
			await ctx.tasks.start({name: "of-` + name + `", command: "sleep 600"})`)
	}
	s.Call("async_run", `{"name": "of-model", "command": "sleep 600"}`)
	expect(t, s, "/a return (await ctx.tasks.list()).map((task) => task.name)", `["of-a"]`)
	for _, other := range s.Services.Tasks.List("")[1:] {
		for _, method := range []string{"wait", "logs", "kill"} {
			refusal := s.Command("/a await ctx.tasks." + method + `("` + other.ID + `")`).Error
			if wantText(t, refusal, "there is no task"); strings.Contains(refusal, other.Name) {
				t.Errorf("the refusal names another's task: %s", refusal)
			}
		}
	}
	s.Close()
	heard := s.Notices()
	wantText(t, heard, "a: heard of of-a", "a: heard of of-model", "b: heard of of-b", "b: heard of of-model")
	if strings.Count(heard, "heard of") != 4 {
		t.Errorf("a bundle heard of another's task:\n%s", heard)
	}
}

func TestATaskOutlivesItsVMAndAReload(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Bundles: []Files{evaluator("js", "permissions: {shell: true}")}, Config: patient})
	gate := s.Services.Project.Cwd + "/gate"
	must(t, syscall.Mkfifo(gate, 0o600))
	expect(t, s, `/js return (await ctx.tasks.start({name: "a", command: "read <gate; exit 7"})).status`, `"running"`)
	wantText(t, s.Command("/js-crash").Error, "stack overflow")
	s.Command("/reload")
	expect(t, s, `/js return (await ctx.tasks.list())[0].status`, `"running"`)
	must(t, os.WriteFile(gate, []byte("\n"), 0))
	expect(t, s, `/js return (await ctx.tasks.wait("a")).exitCode`, "7")
}

func TestATaskRunsOnlyVerifiedScripts(t *testing.T) {
	t.Parallel()
	files := evaluator("js", "permissions: {run: ['sh {bundle_dir}/scripts/job.sh']}\nscripts: {job.sh: ''}")
	files["scripts/job.sh"] = "echo installed"
	s := Start(t, Setup{Bundles: []Files{files}, Config: patient})
	const start = `/js await ctx.tasks.start({name: "job", argv: ["sh", "{bundle_dir}/scripts/job.sh"]});
		await ctx.tasks.wait("job"); return (await ctx.tasks.logs("job")).text`
	expect(t, s, start, `"installed\n"`)

	installed, err := s.Registry.Entry("js")
	must(t, err)
	script := installed.Bundle.Dir + "/scripts/job.sh"
	must(t, os.Remove(script))
	must(t, os.WriteFile(script, []byte("echo edited"), 0o600))
	for _, line := range []string{start, "/async-rerun job"} {
		wantText(t, s.Command(line).Error, "job.sh")
	}
	if tasks := s.Services.Tasks.List(""); len(tasks) != 1 {
		t.Errorf("the tasks are %+v", tasks)
	}
}

func TestTheModelIsNotRemindedOfABundlesQuietTask(t *testing.T) {
	t.Parallel()
	s := Start(t, Setup{Bundles: []Files{evaluator("js", "permissions: {shell: true}")}, Config: patient, Adjust: func(o *engine.Options) { o.OneShot = true }})
	s.Command(`/js await ctx.tasks.start({name: "indexer", command: "sleep 600", notify: false})`)
	s.Turn("go")
	s.Close()
	if steps := All[event.Message](s); len(steps) != 1 {
		t.Errorf("the turn took %d steps", len(steps))
	}
	wantText(t, s.Notices(), "which were killed: indexer")
}
