package testkit

import (
	"context"

	"chi/engine/hook"
	"chi/engine/proc"
	"chi/engine/script"
)

// startTask plays a task's command from the canned processes. It waits until the bundle
// has been given the task, or a test would depend on whether the task's end overtakes that.
func (in *instance) startTask(ctx context.Context, spec proc.Spec) (proc.Running, error) {
	p, err := in.newProcess(ctx, commandOf(spec))
	if err != nil {
		return nil, err
	}
	go func() {
		in.startingTasks.Lock()
		defer in.startingTasks.Unlock()
		go p.run()
	}()
	return p, nil
}

// holdingTasksBack keeps new tasks from playing until a call of start has been answered, which ends its context.
func (in *instance) holdingTasksBack(start script.Method) script.Method {
	return script.Method{Mode: start.Mode, Run: func(ctx context.Context, request *script.Request) (any, error) {
		in.startingTasks.RLock()
		context.AfterFunc(ctx, in.startingTasks.RUnlock)
		return start.Run(ctx, request)
	}}
}

// awaitTask returns a task once a wait for it is over, and the handlers are done with its end.
func (in *instance) awaitTask(ctx context.Context, args arguments) (any, error) {
	var id string
	session, err := in.sessionFor(args, "id", &id)
	if err != nil {
		return nil, err
	}
	tasks, err := session.Services().Tasks.Wait(ctx, "", []string{id})
	if err != nil {
		return nil, err
	}
	session.Services().Tasks.AwaitAnnouncements(ctx)
	return hook.TaskOf(tasks[0]), ctx.Err()
}
