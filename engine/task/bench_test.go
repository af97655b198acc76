package task

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// openBench uses the build of chi that CHI_BINARY names for supervisors, since
// the test binary is far smaller.
func openBench(b *testing.B, dir string) *session {
	b.Helper()
	return open(b, dir, func(o *Options) {
		o.Executable, o.Config.MaxLive = cmp.Or(os.Getenv("CHI_BINARY"), o.Executable), 100
	})
}

func reportMedian(b *testing.B, spans []time.Duration) {
	b.Helper()
	slices.Sort(spans)
	b.ReportMetric(float64(spans[len(spans)/2].Microseconds())/1000, "median-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStart measures from the call until the command is known to run.
func BenchmarkStart(b *testing.B) {
	s := openBench(b, b.TempDir())
	var spans []time.Duration
	for b.Loop() {
		began := time.Now()
		task := s.start("true")
		spans = append(spans, time.Since(began))
		s.Told(marks(s.await(task.ID)))
		_, err := s.ClearFinished()
		must(b, err)
	}
	reportMedian(b, spans)
}

// BenchmarkExitToNote measures from letting a command exit until its notification is written.
func BenchmarkExitToNote(b *testing.B) {
	dir := b.TempDir()
	s, gate := openBench(b, dir), newFifo(b, dir, "gate")
	var spans []time.Duration
	for b.Loop() {
		s.start("read <gate")
		time.Sleep(50 * time.Millisecond) // until everything sleeps
		began := time.Now()
		gate.release(b)
		s.nextNote()
		spans = append(spans, time.Since(began))
	}
	reportMedian(b, spans)
}

// BenchmarkSleepingTasks measures each of 100 supervisors, over ten seconds of their sleep.
func BenchmarkSleepingTasks(b *testing.B) {
	const count = 100
	if _, err := os.Stat("/proc/self/smaps_rollup"); err != nil {
		b.Skip("needs Linux")
	}
	for b.Loop() {
		s := openBench(b, b.TempDir())
		for range count {
			s.start("echo $PPID; exec sleep 600")
		}
		time.Sleep(2 * time.Second)
		// sum adds up the number after label in a file of each supervisor.
		sum := func(pattern, label string) (total float64) {
			for _, task := range s.List("") {
				paths, _ := filepath.Glob(fmt.Sprintf("/proc/%s/%s", task.LastLine, pattern))
				for _, path := range paths {
					text, err := os.ReadFile(path)
					must(b, err)
					_, after, _ := strings.Cut(string(text), label)
					number, err := strconv.ParseFloat(strings.Fields(after)[0], 64)
					must(b, err)
					total += number
				}
			}
			return total
		}
		before := sum("task/*/schedstat", "")
		time.Sleep(10 * time.Second)
		b.ReportMetric((sum("task/*/schedstat", "")-before)/1e3/count, "cpu-µs")
		b.ReportMetric(sum("smaps_rollup", "Pss:")/1024/count, "PSS-MiB")
		b.ReportMetric(0, "ns/op")
		s.Shutdown()
	}
}
