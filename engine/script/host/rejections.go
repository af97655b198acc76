package host

import (
	"slices"

	"github.com/dop251/goja"
)

// A rejection is a promise, and where it was rejected if its reason cannot say.
type rejection struct {
	promise *goja.Promise
	site    string
}

// rejections holds rejected promises that have no handler yet, in order.
type rejections struct {
	site      func() string
	order     []rejection
	unhandled map[*goja.Promise]bool
}

func (r *rejections) track(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionHandle {
		delete(r.unhandled, promise)
		if len(r.unhandled) == 0 {
			r.order = nil
		}
		return
	}
	if r.unhandled == nil {
		r.unhandled = map[*goja.Promise]bool{}
	}
	entry := rejection{promise: promise}
	if reason, ok := promise.Result().(*goja.Object); !ok || reason.ClassName() != "Error" {
		entry.site = r.site()
	}
	r.unhandled[promise], r.order = true, append(r.order, entry)
}

func (r *rejections) any() bool { return len(r.unhandled) > 0 }

func (r *rejections) take() []rejection {
	lost := slices.DeleteFunc(r.order, func(entry rejection) bool { return !r.unhandled[entry.promise] })
	r.order, r.unhandled = nil, nil
	return lost
}
