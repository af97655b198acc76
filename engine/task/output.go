package task

import (
	"io"
	"runtime/debug"
	"strings"
	"time"

	"chi/engine/plain"
	"chi/engine/proc"
	"chi/engine/secret"
)

const (
	// reportPause is the least time between two reports about output.
	reportPause = 250 * time.Millisecond
	// maxLastLine is more than a terminal shows of one line.
	maxLastLine = 200
	// tidyAfter is how many writes make it worth returning memory at the next lull.
	tidyAfter = 100
)

// output is the supervisor's account of what the command has written.
type output struct {
	file  io.Writer
	limit int64
	tail  *proc.Capture
	// masking takes the command's output, and passes it on to the file and the tail.
	masking *secret.Writer
	secrets *secret.Known

	pausing    bool // a report was posted less than reportPause ago
	unreported bool
	writes     int // since memory was last returned
}

// mask makes the output be saved without the secrets in sources.
func (s *supervisor) mask(sources secret.Sources) {
	s.output.secrets = secret.Watch(sources)
	s.output.masking = secret.NewWriter(saver{s}, s.output.secrets.Current)
}

// A saver takes masked output, while the supervisor's mu is held.
type saver struct{ *supervisor }

func (s saver) Write(p []byte) (int, error) {
	fits := p[:min(int64(len(p)), s.output.limit-s.report.OutputBytes)]
	written, err := s.output.file.Write(fits)
	s.report.OutputBytes += int64(written)
	_, _ = s.output.tail.Write(fits) // never fails
	if err != nil {
		s.report.Error = "the output could not be saved: " + plain.Line(err.Error(), 300)
	}
	if written < len(p) {
		return written, io.ErrShortWrite
	}
	return written, nil
}

// Write takes the command's output. It never fails: past the cap it stops the command.
func (s *supervisor) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fits := p[:min(int64(len(p)), s.output.limit-s.report.OutputBytes)]
	_, err := s.output.masking.Write(p)
	s.output.unreported = true
	s.output.writes++

	if s.matcher != nil { // it gets the output as it came, so that it never waits for what is held back
		if verdict := s.matcher.Add(fits); verdict != nil {
			if s.decide(verdict); verdict.Success {
				s.post()
			} else {
				s.stopLocked(ByWatchFailure)
			}
		}
	}
	if err != nil {
		s.stopLocked(ByOutputCap)
	}
	if !s.output.pausing {
		s.reportOutput()
	}
	return len(p), nil
}

// reportOutput posts now, and again after a pause only if more has come, so
// that a quiet task has no timer running.
func (s *supervisor) reportOutput() {
	s.output.pausing = s.output.unreported
	if s.output.unreported {
		s.post()
		time.AfterFunc(reportPause, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.reportOutput()
		})
	} else if s.output.writes > tidyAfter {
		s.output.writes = 0
		go debug.FreeOSMemory()
	}
}

// post brings the report up to date, and shows it.
func (s *supervisor) post() {
	text := strings.TrimSpace(plain.Clean(s.output.tail.String()))
	if line := plain.Line(text[strings.LastIndexByte(text, '\n')+1:], maxLastLine); line != "" {
		s.report.LastLine = line
	}
	s.output.unreported = false
	s.board.post(s.report)
}
