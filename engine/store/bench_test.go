package store_test

import (
	"fmt"
	"strings"
	"testing"

	"chi/engine/store"
)

func BenchmarkResume(b *testing.B) {
	const turn = `{"time":"2026-01-05T12:00:00Z","message":{"role":"user","text":"Why does the parser fail?"},"origin":"user"}
{"time":"2026-01-05T12:00:01Z","message":{"role":"assistant","calls":[{"id":"c%[1]d","name":"read","args":{"path":"a.go"}}],"model":"h:m"},"usage":{"prompt":1000,"completion":50}}
{"time":"2026-01-05T12:00:01Z","message":{"role":"tool","text":%[2]q,"call_id":"c%[1]d"},"status":"ok"}
{"time":"2026-01-05T12:00:02Z","message":{"role":"assistant","text":"It wants a quote.","model":"h:m"},"usage":{"prompt":1000,"completion":50}}
{"time":"2026-01-05T12:00:02Z","turn_end":"ok"}
`
	for _, messages := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(messages), func(b *testing.B) {
			sessions, log := b.TempDir(), []byte(header)
			for i := range messages / 4 {
				log = fmt.Appendf(log, turn, i, strings.Repeat("\tif err := parse(\"a line\"); err != nil {\n", 25))
			}
			plant(b, sessions, "s", string(log))
			b.ReportAllocs()
			for b.Loop() {
				history, err := store.Read(sessions, "s")
				check(b, err)
				if got := len(history.Conversation().Messages); got != messages {
					b.Fatalf("%d messages", got)
				}
			}
		})
	}
}
