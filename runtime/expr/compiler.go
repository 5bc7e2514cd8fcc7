// Package expr compiles and evaluates templates: text and JSON in which ${…} holds a CEL expression.
//
// Values stay the JSON they arrived as until an expression looks inside them,
// so a plain reference such as ${args.text} costs one copy.
package expr

import (
	"errors"
	"fmt"
	"strings"
)

// Env says which names a template may use. The zero value allows tenant and server.
type Env struct {
	// NoTenant forbids tenant: the server has none, or the field belongs to the whole server.
	NoTenant bool
	// Args is nil where arguments are not allowed.
	Args *Args
	// Files are the names under files, and FileFields the fields that each has.
	Files, FileFields []string
	// Response lists the fields of response, where there is one.
	Response []string
}

// Args are a tool's arguments.
type Args struct {
	Names []string
	// Open is true if the schema admits other names too.
	Open bool
}

// Problem is a mistake in one field of a spec.
type Problem struct{ Field, Message string }

// Compiler compiles templates, and collects their problems and the values that they name.
// The compilers that With and At return add to the same collection.
// A template must not be evaluated if its compiler found a problem.
type Compiler struct {
	Env   Env
	field string
	found *findings
}

type findings struct {
	problems []Problem
	uses     Uses
	// serverValues is nil unless DeclareServerValues was called.
	serverValues []string
}

// NewCompiler returns a compiler with nothing collected.
func NewCompiler(env Env) Compiler { return Compiler{Env: env, found: new(findings)} }

// DeclareServerValues makes it a problem to rely on a server value that is not among names.
func (c Compiler) DeclareServerValues(names []string) {
	c.found.serverValues = append([]string{}, names...)
}

// With returns a compiler for other names.
func (c Compiler) With(env Env) Compiler {
	c.Env = env
	return c
}

// At returns a compiler for a field below this one. An empty field is this one itself.
func (c Compiler) At(field string) Compiler {
	if c.field != "" && field != "" && !strings.HasPrefix(field, "[") {
		field = "." + field
	}
	c.field += field
	return c
}

// Index returns a compiler for an item of a list.
func (c Compiler) Index(i int) Compiler { return c.At(fmt.Sprintf("[%d]", i)) }

// Key returns a compiler for an entry of a map.
func (c Compiler) Key(key string) Compiler { return c.At("[" + key + "]") }

// Problemf records a mistake in a field below this one.
func (c Compiler) Problemf(field, format string, args ...any) {
	c.found.problems = append(c.found.problems, Problem{c.At(field).field, fmt.Sprintf(format, args...)})
}

// Problems returns the mistakes found so far.
func (c Compiler) Problems() []Problem { return c.found.problems }

// Err returns the Problems as one error, or nil.
func (c Compiler) Err() error {
	errs := make([]error, len(c.found.problems))
	for i, problem := range c.found.problems {
		errs[i] = fmt.Errorf("%s: %s", problem.Field, problem.Message)
	}
	return errors.Join(errs...)
}

// Uses returns what all the templates compiled so far name.
func (c Compiler) Uses() Uses { return c.found.uses }
