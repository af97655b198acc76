package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"chi/engine/event"
	"chi/engine/inbox"
	"chi/engine/link"
	"chi/engine/model"
	"chi/engine/model/modeltest"
	"chi/engine/store"
)

// eventually waits for a state that another process gives no signal of.
func (u user) eventually(what string, holds func() bool) {
	u.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			u.Fatal("it never came about that " + what)
		}
	}
}

// writers returns the processes that have started a session, oldest first.
func (u user) writers() (pids []int) {
	for _, match := range regexp.MustCompile(`"session started" pid=(\d+)`).FindAllStringSubmatch(u.read("home/.local/state/chi/chi.log"), -1) {
		pid, _ := strconv.Atoi(match[1])
		pids = append(pids, pid)
	}
	return pids
}

func (u user) awaitWorkersGone() {
	u.Helper()
	u.eventually("the workers exited", func() bool {
		listed, _ := store.List(u.path(sessionsDir)) // a worker is live before it is among the writers
		return !slices.ContainsFunc(listed, func(s store.Summary) bool { return s.Live }) && !slices.ContainsFunc(u.writers(), func(pid int) bool {
			state, _ := u.command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
			return len(state) > 0 && !strings.Contains(string(state), "Z") // it is init's to reap
		})
	})
}

func (u user) history(id string) *store.History {
	u.Helper()
	history, err := store.Read(u.path(sessionsDir), id)
	u.check(err)
	return history
}

const senders = 20

// sendTwenty sends from that many processes, so many at a time. With --wait, each wants its own answer.
func (u user) sendTwenty(id string, atATime int, flags ...string) {
	var sending sync.WaitGroup
	for first := range atATime {
		sending.Go(func() {
			for i := first; i < senders; i += atATime {
				text := fmt.Sprint("message ", i)
				output, err := u.command("chi", append([]string{"send", id, "-m", text}, flags...)...).CombinedOutput()
				if err != nil || slices.Contains(flags, "--wait") && !strings.HasSuffix(string(output), "heard "+text+"\n") {
					u.Errorf("%s: %v\n%s", text, err, output)
				}
			}
		})
	}
	sending.Wait()
}

func (u user) wantEachOnce(server *modeltest.Server) {
	u.Helper()
	u.awaitWorkersGone()
	requests := server.Requests()
	last := requests[len(requests)-1]
	for i := range senders {
		if count := strings.Count(string(last.Body), fmt.Sprintf(`"message %d"`, i)); count != 1 || len(requests) != 1+senders {
			u.Fatalf("message %d arrived %d times, in %d requests: %s", i, count, len(requests), last.Body)
		}
	}
}

func TestTwentySendsToAStoredSession(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serveBothAPIs(echo)
	u.run("chi", "-p", "first")
	u.sendTwenty(u.onlySession(), senders, "--wait")
	u.wantEachOnce(server)
}

// With few senders at a time, each worker runs dry as the next message comes.
func TestTwentySendsAcrossTheExitsOfWorkers(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serveBothAPIs(echo)
	u.wantIn(u.run("chi", "send", "--new", "-m", "first", "--wait"), "heard first")
	u.awaitWorkersGone()
	u.sendTwenty(u.onlySession(), 2)
	u.wantEachOnce(server)
	t.Logf("%d workers", len(u.writers()))
}

func TestTwentySendsToALiveSession(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	asked, sent := make(chan struct{}), make(chan struct{})
	server := u.serveBothAPIs(func(request modeltest.Request) modeltest.Reply {
		if request.Last().Content == "first" {
			close(asked)
			<-sent
		}
		return echo(request)
	})
	var stdout strings.Builder
	chi := u.command("chi", "-p", "first")
	chi.Stdout = &stdout
	u.check(chi.Start())
	<-asked
	u.sendTwenty(u.onlySession(), senders)
	close(sent)
	u.wantExit(chi, 0)
	u.wantEachOnce(server)
	if stdout.String() != "heard first\n" || len(u.writers()) != 1 {
		t.Errorf("%d writers, and the answer %q", len(u.writers()), &stdout)
	}
}

func TestAKilledWorkerEndsTheWaitAndLosesNoMessage(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	hang := modeltest.Hang()
	server := u.serve("", hang, modeltest.Say("Second."), modeltest.Say("Third."))
	sender := u.command("chi", "send", "--new", "-m", "first", "--wait")
	stderr, err := sender.StderrPipe()
	u.check(err)
	u.check(sender.Start())
	said := bufio.NewReader(stderr)
	_, err = said.ReadString('\n') // it has been accepted
	u.check(err)
	<-hang.Reached()
	id := u.onlySession()
	u.run("chi", "send", id, "-m", "second")

	u.check(syscall.Kill(u.writers()[0], syscall.SIGKILL))
	rest, _ := said.ReadString(0)
	u.wantIn(rest, "ended before it had answered")
	u.wantExit(sender, 1)
	u.wantIn(u.run("chi", "send", id, "-m", "third", "--wait"), "Third.")
	u.wantIn(server.Requests()[1].Last().Content, "second")
	u.awaitWorkersGone()
}

// The test plays the worker that dies, since no kill can be timed to fall between logging a message and replying.
func TestAWaitSurvivesAWorkerThatDiesBeforeItReplies(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name            string
		entries, status int
		want            string
	}{{"accepted", 1, 3, "takes a note"}, {"taken", 2, 1, "ended before it had answered"}, {"answered", 4, 0, "Went."}} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.serve(askAboutNotes, note("a"))
			log, _, err := store.Create(u.path(sessionsDir), store.Header{Cwd: u.path("work")})
			u.check(err)
			defer u.stop(log.ID)
			dying, err := link.Listen(log.Dir)
			u.check(err)
			defer dying.Close()
			dying.Serve(link.Handlers{Left: func() {}, Send: func(input store.Input) error {
				for _, entry := range []store.Entry{
					{Queued: &input},
					{Took: input.ID, Message: &model.Message{Role: model.User, Text: input.Text}},
					{Message: &model.Message{Role: model.Assistant, Text: "Went."}},
					{TurnEnd: event.OK},
				}[:c.entries] {
					_ = log.Append(entry)
				}
				_ = os.Remove(log.Dir + "/socket")
				return cmp.Or(log.Close(), inbox.ErrClosing) // to the sender, the same as a hang-up
			}})
			u.wantIn(u.ends(c.status, "chi", "send", log.ID, "-m", "go", "--wait"), c.want)
		})
	}
}

// stop ends a session's worker, if it has one.
func (u user) stop(id string) {
	u.Helper()
	if client, err := link.Dial(u.Context(), u.path(sessionsDir), id); err == nil {
		defer client.Close()
		u.check(client.Stop(u.Context()))
	}
	u.awaitWorkersGone()
}

func TestABundleHasAWorkerRunItsFork(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := u.serveBothAPIs(echo)
	u.write("b/manifest.yml", "name: b\nversion: 1.0.0\nplugin: {file: plugin.js}\npermissions: {sessions: true}\n")
	u.write("b/plugin.js", `export default (chi) => { chi.command({name: "split", run: (prompt, ctx) => ctx.sessions.fork({prompt})}) }`)
	u.run("chi", "bundle", "install", "../b", "--yes")
	fork := strings.TrimSpace(u.run("chi", "-p", "/split /compact"))
	u.eventually("the fork answered", func() bool { return len(u.history(fork).Conversation().Messages) == 2 })
	u.awaitWorkersGone()
	u.wantIn(server.Requests()[0].Last().Content, `<bundle-message from="b">`, "/compact")
}
