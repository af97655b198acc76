package source

import (
	"cmp"
	"slices"

	"chi/engine/config"
)

// A View is the sources as one session sees them: its own, over its project's.
type View struct {
	Session, Project Store
}

// SessionView returns the View of the session with the given id. It reads nothing.
func SessionView(dirs config.Dirs, project config.Project, id string) View {
	return View{SessionStore(dirs, id), ProjectStore(dirs, project)}
}

// List returns the session's sources and then the project's, shadowed ones too.
func (v View) List() ([]Source, error) {
	own, err := v.Session.read()
	shared, sharedErr := v.Project.read()
	if err = cmp.Or(err, sharedErr); err != nil {
		return nil, err
	}
	return merge(own, shared), nil
}

// Find returns the session's source called name, or else the project's.
func (v View) Find(name string) (Source, error) {
	sources, err := v.List()
	if err != nil {
		return Source{}, err
	}
	return find(sources, name, Session)
}

// SetMuted stops or resumes the session's notes about the source called name.
func (v View) SetMuted(name string, muted bool) error {
	own, err := v.Session.read()
	if err != nil {
		return err
	}
	if !slices.Contains(own.Muted, name) { // a muted name may outlive its source
		if _, err := v.Find(name); err != nil || !muted {
			return err
		}
	}
	return v.Session.update(func(x *index) error {
		x.setMuted(name, muted)
		return nil
	})
}

func (x *index) setMuted(name string, muted bool) {
	x.Muted = slices.DeleteFunc(x.Muted, func(other string) bool { return other == name })
	if muted {
		x.Muted = append(x.Muted, name)
	}
}

func merge(own, shared *index) []Source {
	sources := slices.Concat(own.Sources, shared.Sources)
	for i := range sources {
		source := &sources[i]
		source.Muted = slices.Contains(own.Muted, source.Name)
		if source.Scope() == Project {
			_, source.Shadowed = own.position(source.Name)
		}
	}
	return sources
}
