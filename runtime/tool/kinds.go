package tool

import (
	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/link"
	"evamcp.dev/operator/runtime/snapshot"
)

// Services are the long-lived parts that tools work with.
type Services struct {
	Links *link.Service
}

// kindOf compiles what is particular to a tool. The compiler is at the tool, and knows its args and files.
func (b *builder) kindOf(c expr.Compiler, t *compiled) kind {
	if t.spec.HTTP != nil {
		return b.compileHTTP(c.At("http"), t.spec.HTTP)
	}
	return kind{}
}

// addedArguments returns the arguments that a tool takes besides those of its inputSchema.
func addedArguments(c expr.Compiler, spec *snapshot.Tool) []argument {
	return fileArguments(c, spec.FileInputs)
}

// builtins returns the tools of our own that the program needs.
func (b *builder) builtins() []*compiled {
	var tools []*compiled
	if takesFiles(b.program) {
		tools = append(tools, b.createUpload())
	}
	return tools
}
