package store_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"chi/engine/model"
	"chi/engine/store"
)

func userMessage(kind model.Kind, text string) store.Entry {
	return store.Entry{Message: &model.Message{ID: store.NewID(), Role: model.User, Kind: kind, Text: text}}
}

// shown returns the texts of all the pages of log.
func shown(t *testing.T, log *store.Log) (texts []string) {
	t.Helper()
	for before := log.Size(); before > 0; {
		page, err := log.Page(before, 3)
		check(t, err)
		for _, entry := range slices.Backward(page.Entries) {
			if entry.Message != nil {
				texts = append(texts, entry.Message.Text)
			}
		}
		before = page.Before
	}
	slices.Reverse(texts)
	return texts
}

func TestAnyRewindGivesTheConversationAsItWas(t *testing.T) {
	t.Parallel()
	type state struct{ sent, shown []string }
	for seed := range uint64(10) {
		random, sessions := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		log, _, err := store.Create(sessions, store.Header{})
		check(t, err)
		var now state
		var rewinds []string
		before := map[string]state{} // by the ID of a prompt or a rewind
		for step := range 50 {
			prompts, err := log.Prompts()
			check(t, err)
			text := fmt.Sprint(step)
			entry, next := userMessage(model.Prompt, text), state{slices.Concat(now.sent, []string{text}), slices.Concat(now.shown, []string{text})}
			before[entry.Message.ID] = now
			switch choice := random.IntN(10); {
			case choice == 0:
				entry.Message.Kind, entry.Compaction = model.Summary, &store.Compaction{Kept: 1}
				next.sent = append([]string{text}, now.sent[max(len(now.sent)-1, 0):]...)
			case choice <= 2 && len(prompts) > 0:
				entry.Rewind, _, err = log.RewindTo(prompts[random.IntN(len(prompts))].MessageID)
			case choice == 3 && len(rewinds) > 0:
				entry.Rewind, err = log.ReturnFrom(rewinds[random.IntN(len(rewinds))])
			}
			if check(t, err); entry.Rewind != nil {
				entry.Message, next = nil, before[entry.Rewind.Before]
				before[entry.Rewind.ID], rewinds = now, append(rewinds, entry.Rewind.ID)
				foreseen, err := log.After(entry.Rewind)
				if check(t, err); outline(foreseen) != strings.Join(next.sent, " ") {
					t.Fatalf("seed %d, step %d: foresaw %s, want %s", seed, step, outline(foreseen), next.sent)
				}
			}
			check(t, log.Append(entry))
			history, err := store.Read(sessions, log.ID)
			check(t, err)
			if now = next; outline(history) != strings.Join(now.sent, " ") || !slices.Equal(shown(t, log), now.shown) {
				t.Fatalf("seed %d, step %d: %s is sent and %s shown, want %s", seed, step, outline(history), shown(t, log), now)
			}
		}
		check(t, log.Delete())
	}
}

func TestARewindOutlastsEditsAndDamage(t *testing.T) {
	t.Parallel()
	const second = `{"message":{"id":"m2","kind":"prompt","role":"user","text":"second"}}` + "\n"
	whole := header + prompt + answer + second + calls + resultA + fmt.Sprintf(`{"rewind":{"id":"r","before":"m2","offset":%d}}`+"\n", len(header+prompt+answer))
	for name, log := range map[string]string{
		"saved with CRLF":     strings.ReplaceAll(whole, "\n", "\r\n"),
		"a line taken out":    strings.Replace(whole, header, `{"format":2}`+"\n", 1),
		"its target, damaged": strings.Replace(whole, `"m2",`, `"m2"?`, 1),
	} {
		sessions := t.TempDir()
		plant(t, sessions, "s", log)
		if history := resume(t, sessions, "next"); outline(history) != "ask answer" || !slices.Equal(history.Conversation().Retired, []string{"a", "b"}) {
			t.Errorf("%s: %+v", name, history.Conversation())
		}
	}
}

func TestASessionOfTheFirstReleaseCanBeRewound(t *testing.T) {
	t.Parallel()
	sessions := t.TempDir()
	plant(t, sessions, "s", contents(t, "../../cmd/chi/testdata/sessions_release_0_1/678e8c691d8f/log.jsonl"))
	log, history, err := store.Open(sessions, "s")
	check(t, err)
	defer log.Close()
	prompts, err := log.Prompts()
	if check(t, err); len(prompts) != 3 || prompts[1].Text != "What is in @dot.png?" || prompts[1].Time.IsZero() {
		t.Fatalf("prompts = %+v", prompts)
	}
	apply := func(rewind *store.Rewind, err error) string {
		check(t, err)
		check(t, log.Append(store.Entry{Rewind: rewind}))
		after, err := store.Read(sessions, "s")
		check(t, err)
		return outline(after)
	}
	to := func(prompt store.Prompt) (*store.Rewind, error) {
		rewind, _, err := log.RewindTo(prompt.MessageID)
		return rewind, err
	}
	compacted := "<summary-of-earlier-conversation>\nThe It"
	got := []string{apply(to(prompts[1])), apply(to(prompts[0])), apply(log.ReturnFrom("")), apply(log.ReturnFrom(""))}
	if want := []string{compacted, "", compacted, outline(history)}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Not parallel: it weighs the process's heap.
func TestAHistoryHoldsOnlyWhatIsSent(t *testing.T) {
	sessions, long := t.TempDir(), `{"message":{"role":"user","text":"`+strings.Repeat("x", 40<<10)+`"}}`+"\n"
	plant(t, sessions, "s", header+strings.Repeat(strings.Repeat(long, 10)+summary, 20))
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	history, err := store.Read(sessions, "s")
	check(t, err)
	if held := heap() - before; held > 1<<20 || len(history.Conversation().Messages) != 5 {
		t.Errorf("%d messages of an 8 MiB log hold %d bytes", len(history.Conversation().Messages), held)
	}
}
