package app

import (
	"reflect"

	"evamcp.dev/operator/runtime/tool"
)

// loadTools builds the declared and built-in tools. A change of tenants or values alone
// keeps the old ones, and with them their connections and access tokens.
func (a *App) loadTools(old, next *generation) (err error) {
	if old != nil && reflect.DeepEqual(&old.snapshot.Program, &next.snapshot.Program) {
		next.tools = old.tools
		return nil
	}
	next.tools, err = tool.New(&next.snapshot.Program, tool.Services{
		Links: a.files.links, Sandbox: a.jobs.sandbox, Jobs: a.jobs.service, NoSandbox: a.options.NoSandbox,
	})
	return err
}
