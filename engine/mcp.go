package engine

import "chi/engine/mcp"

// MCP returns the servers that the user configured. They outlast a bundle's VM.
func (s *Session) MCP() *mcp.Pool { return s.mcp }

// openMCP starts no server. A delegate uses its parent's.
func (s *Session) openMCP() {
	if parent := s.options.parent; parent != nil {
		s.mcp = parent.mcp
		return
	}
	s.mcp = mcp.NewPool(mcp.Options{
		Servers: s.options.Config.MCP, Env: s.Env(), ChildEnv: s.childEnv, Cwd: s.Project().Cwd, Dirs: s.Dirs(),
		Log: s.Log("mcp"), Now: s.options.Now,
	})
}

func (s *Session) closeMCP() {
	if s.options.parent == nil {
		s.mcp.Close()
	}
}
