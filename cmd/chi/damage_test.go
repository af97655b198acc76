package main

import (
	"strings"
	"testing"

	"chi/engine/model/modeltest"
)

func TestADamagedHeaderIsReported(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve("", modeltest.Say("Done."))
	u.run("chi", "-p", "precious")
	id := u.onlySession()
	log := sessionsDir + "/" + id + "/log.jsonl"
	whole := u.read(log)
	for _, damaged := range []string{"x" + whole[1:], strings.Replace(whole, `"project"`, `"proXect"`, 1)} {
		u.write(log, damaged)
		u.wantIn(u.ends(0, "chi", "sessions", "list"), "is damaged", "precious", "chi --resume "+id)
		u.wantIn(u.ends(1, "chi", "--continue", "-p", "again"), "is damaged")
		u.wantIn(u.run("chi", "sessions", "list", "--all"), "stored,damaged")
	}
	u.write(log, "\uFEFF"+whole)
	u.wantIn(u.run("chi", "sessions", "list"), id+"  ")
}

func TestASessionWithALostTaskCanBeDeletedWithNoRoomToWrite(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.serve("", modeltest.Call("async_run", `{"name": "t", "command": "true", "mode": "sync"}`), modeltest.Say("Done."))
	u.run("chi", "-p", "go")
	id := u.onlySession()
	record := strings.TrimPrefix(strings.TrimSpace(u.run("sh", "-c", "ls "+u.path(sessionsDir)+"/*/tasks/*/*.json")), u.path("")+"/")
	running := strings.Replace(u.read(record), `"completed"`, `"running"`, 1)
	if running == u.read(record) {
		t.Fatalf("the record is %s", running)
	}
	u.write(record, running) // as a power cut leaves it
	u.wantIn(u.run("sh", "-c", "ulimit -f 0; exec chi sessions delete "+id), "Deleted")
}
