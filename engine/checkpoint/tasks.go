package checkpoint

import "chi/engine/task"

// Tasks are a session's background tasks, which outlast the calls that start them.
type Tasks interface {
	List(bundle string) []task.Task
}

// followed holds the sessions whose tasks may be changing files, each with how many had run to their end.
type followed map[Tasks]int

func (f *followed) add(tasks Tasks) {
	if *f == nil {
		*f = followed{}
	}
	if _, known := (*f)[tasks]; !known {
		_, (*f)[tasks] = count(tasks)
	}
}

// poll reports whether any task is live, and whether any has run to its end since the last poll.
func (f followed) poll() (live, finished bool) {
	for tasks, before := range f {
		running, ended := count(tasks)
		live, finished, f[tasks] = live || running > 0, finished || ended > before, ended
		if running == 0 {
			delete(f, tasks)
		}
	}
	return live, finished
}

func count(tasks Tasks) (running, ended int) {
	for _, t := range tasks.List("") {
		if !t.Finished() {
			running++
		} else if t.Status != task.Killed {
			ended++
		}
	}
	return running, ended
}
