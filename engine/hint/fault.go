package hint

// A Fault is an error as a plain value, which can cross a socket or be stored.
type Fault struct {
	Kind    Kind   `json:"kind,omitempty"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// FaultOf returns err as a Fault, or the zero Fault for nil.
func FaultOf(err error) Fault {
	if err == nil {
		return Fault{}
	}
	return Fault{KindOf(err), err.Error(), Of(err)}
}

// Err is the inverse of FaultOf.
func (f Fault) Err() error {
	if f == (Fault{}) {
		return nil
	}
	return f
}

func (f Fault) Error() string { return f.Message }

// Remedy lets Of find the hint.
func (f Fault) Remedy() string { return f.Hint }

// FaultKind lets KindOf find the kind.
func (f Fault) FaultKind() Kind { return f.Kind }

// Is reports whether target is of the same kind, so that errors.Is holds after a socket too.
func (f Fault) Is(target error) bool { return f.Kind != "" && f.Kind == KindOf(target) }

// Text is the message, then the hint on a line of its own.
func (f Fault) Text() string {
	if f.Hint == "" {
		return f.Message
	}
	return f.Message + "\nhint: " + f.Hint
}
