package model

import "context"

// Absent returns a Model that fails every request with err, for a session that may never make one.
func Absent(err error) Model { return Model{Provider: absent{err}} }

type absent struct{ err error }

func (a absent) Generate(context.Context, Request, func(Progress)) (Reply, error) {
	return Reply{}, a.err
}
