package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"chi/engine/model/modeltest"
)

const idleSources = 50

func idleContext(b *bench) error {
	if err := errors.Join(b.write("empty/.keep", ""), b.addIdleSources()); err != nil {
		return err
	}
	return cmp.Or(
		b.report(figure{"a turn: added by 50 idle sources", "ms", 5}, median(timedRuns, b.timeAddedByProject)),
		b.report(figure{"CPU between polls of 50 sources", "ms/s", 0.1}, b.waitingCPU),
	)
}

func (b *bench) addIdleSources() error {
	for i := range idleSources {
		name := fmt.Sprint("source-", i)
		if _, err := b.run("context", "add", name, "--project", "--cmd", "echo text", "--every", "3600", "--why", "the team's notes"); err != nil {
			return err
		}
		if _, err := b.run("context", "refresh", name, "--project"); err != nil {
			return err
		}
	}
	return nil
}

// timeAddedByProject compares a turn in the working folder with one in an empty project just before it.
func (b *bench) timeAddedByProject() (float64, error) {
	turnIn := func(dir string) (time.Duration, error) {
		cmd, start := b.command("-p", "hi"), time.Now()
		cmd.Dir = b.path(dir)
		err := cmd.Run()
		return time.Since(start), err
	}
	without, withoutErr := turnIn("empty")
	with, err := turnIn("work")
	return millis(with - without), errors.Join(withoutErr, err)
}

// waitingCPU returns the milliseconds of CPU that chi uses in each second that it waits for the model.
func (b *bench) waitingCPU() (float64, error) {
	defer b.server.play(sayDone)
	asked, measured := make(chan int, 1), make(chan struct{})
	b.server.play(func(request modeltest.Request) modeltest.Reply {
		asked <- strings.Count(request.Last().Content, " is attached")
		<-measured
		return sayDone(request)
	})
	cmd := b.command("-p", "hi")
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	used, usedErr := idleCPUTime([]int{cmd.Process.Pid})
	close(measured)
	if err := errors.Join(cmd.Wait(), usedErr); err != nil {
		return 0, err
	}
	if told := <-asked; told != idleSources {
		return 0, fmt.Errorf("the model was told of %d sources, want %d", told, idleSources)
	}
	return millis(used) / idling.Seconds(), nil
}
