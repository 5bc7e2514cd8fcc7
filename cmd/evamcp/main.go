// Command evamcp runs, checks and calls MCP servers for EVA, with or without a cluster.
package main

import (
	"os"

	"evamcp.dev/operator/internal/cli"
	"evamcp.dev/operator/runtime/app"
)

func main() {
	app.RunHelper()
	os.Exit(cli.Main())
}
