package app

import "evamcp.dev/operator/runtime/source"

// loadTools builds the declared and built-in tools.
func (a *App) loadTools(_, next *generation) error {
	next.tools = source.NewFixed()
	return nil
}
