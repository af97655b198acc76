package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"chi/engine/model/modeltest"
)

// spawningPlugin starts a process that lasts, and tells its version, its count of calls and that process's ID.
const spawningPlugin = `export default (chi) => chi.tool({name: "report", description: "", async run(_, ctx) {
	const calls = (await ctx.store.get("calls") ?? 0) + 1;
	await ctx.store.set("calls", calls);
	await ctx.process.spawn(["sh", "-c", "echo $$ > %[1]s.tmp && mv %[1]s.tmp %[1]s.pid && exec sleep 600"]);
	return "%[1]s " + calls;
}})`

func TestHotEditInTheMiddleOfATurn(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("dev/manifest.yml", "name: draft\nversion: 1\nplugin: plugin.js\npermissions: {shell: true, write: ['**']}")
	u.write("dev/plugin.js", fmt.Sprintf(spawningPlugin, "old"))
	u.write("dev/saving", fmt.Sprintf(spawningPlugin, "new"))
	u.run("chi", "bundle", "install", "--dev", "../dev", "--yes")

	// Another's process gives no word of its start or its end.
	await := func(what string, happened func() bool) {
		for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Error("in vain waited until " + what)
				return
			}
		}
	}
	oldProcess := 0
	server := modeltest.StartFunc(t, func(request modeltest.Request) modeltest.Reply {
		switch result := request.Last().Content; result {
		case "go":
		case "old 1":
			await("the old version's process started", func() bool {
				oldProcess, _ = strconv.Atoi(strings.TrimSpace(u.read("work/old.pid")))
				return oldProcess > 0
			})
			if err := os.Rename(u.path("dev/saving"), u.path("dev/plugin.js")); err != nil {
				t.Error(err)
			}
		default:
			await("the old version's process ended", func() bool { return errors.Is(syscall.Kill(oldProcess, 0), syscall.ESRCH) })
			return modeltest.Say(result)
		}
		return modeltest.Call("report", `{}`)
	})
	u.write("home/.config/chi/config.yml", "model: local:m\n"+hostConfig(server.URL))
	u.wantIn(u.run("chi", "-p", "go", "--json"), `"text":"reloaded"`, `"answer":"new 2"`)
}
