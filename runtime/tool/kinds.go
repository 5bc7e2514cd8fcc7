package tool

import (
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/job"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/sandbox"
	"evamcp.dev/operator/runtime/snapshot"
)

// Services are the long-lived parts that tools work with.
type Services struct {
	Links   *link.Service
	Sandbox *sandbox.Sandbox
	Jobs    *job.Service
	// NoSandbox has the effect of sandbox.mode: Disabled.
	NoSandbox bool
}

// kindOf compiles what is particular to a tool. The compiler is at the tool, and knows its args and files.
func (b *builder) kindOf(c expr.Compiler, t *compiled) kind {
	switch {
	case t.spec.HTTP != nil:
		return b.compileHTTP(c.At("http"), t.spec.HTTP)
	case t.spec.Command != nil:
		return b.compileCommand(c.At("command"), t)
	case t.spec.Job != nil:
		return compileJob(c, t.spec)
	}
	return kind{}
}

// addedArguments returns the arguments that a tool takes besides those of its inputSchema.
func addedArguments(c expr.Compiler, spec *snapshot.Tool) []argument {
	added := fileArguments(c, spec.FileInputs)
	if spec.Job != nil && spec.Job.Upload {
		added = append(added, fileNameArgument)
	}
	return added
}

// builtins returns the tools of our own that the program needs.
func (b *builder) builtins() []*compiled {
	var tools []*compiled
	if takesFiles(b.program) {
		tools = append(tools, b.createUpload())
	}
	if b.program.HasJobs() {
		tools = append(tools, b.getJobStatus(), b.cancelJob())
	}
	return tools
}
