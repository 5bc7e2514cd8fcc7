// Package command turns a tool's run, env and stdin into one run of a program, and lays out its files.
// Command tools and the job worker both use it.
package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/expr"
	"evamcp.dev/operator/runtime/snapshot"
)

// Template is a compiled command. It is safe for concurrent use.
type Template struct {
	run   []item
	env   []variable
	stdin *expr.Text
}

type variable struct {
	name  string
	value *expr.Text
}

// Invocation is what a program is given.
type Invocation struct {
	Args []string
	// Env holds NAME=value pairs.
	Env   []string
	Stdin string
}

// Compile compiles the command of a command or job tool. The compiler is at that field, and knows the tool's args.
func Compile(c expr.Compiler, tool *snapshot.Tool) *Template {
	spec := tool.Command
	c.Env.Files, c.Env.FileFields = tool.FileInputs, fileFields
	if tool.Job != nil {
		if spec = &tool.Job.Command; tool.Job.Upload {
			c.Env.Files = append(slices.Clone(tool.FileInputs), UploadName)
		}
	}
	t := &Template{run: compileRun(c.At("run"), spec.Run, tool.InputSchema), stdin: c.Text("stdin", spec.Stdin)}
	for i, v := range spec.Env {
		t.env = append(t.env, variable{v.Name, c.At("env").Index(i).Text("value", v.Value)})
	}
	return t
}

// Render evaluates the command. A variable or stdin that is one expression naming an absent argument is left out.
func (t *Template) Render(scope *expr.Scope) (Invocation, error) {
	var run Invocation
	err := t.CheckSecrets(scope.Tenant.Values, scope.Tenant.ServerValues)
	if err != nil {
		return Invocation{}, err
	}
	if run.Args, err = renderRun(t.run, scope); err != nil {
		return Invocation{}, err
	}
	if strings.ContainsRune(strings.Join(run.Args, ""), 0) {
		return Invocation{}, errors.New("an argument holds a NUL character, which no program can take; remove it")
	}
	for _, v := range t.env {
		value, present, err := v.value.Optional(scope)
		if err != nil {
			return Invocation{}, err
		}
		if strings.ContainsRune(value, 0) {
			return Invocation{}, fmt.Errorf("the variable %s holds a NUL character, which no program can take; remove it", v.name)
		}
		if present {
			run.Env = append(run.Env, v.name+"="+value)
		}
	}
	run.Stdin, _, err = t.stdin.Optional(scope)
	return run, err
}

// CompileChecked compiles a tool that has passed Compile's checks before, and says which values it names.
func CompileChecked(tool *snapshot.Tool) (*Template, expr.Uses, error) {
	c := expr.NewCompiler(expr.Env{Args: &expr.Args{Open: true}})
	t := Compile(c, tool)
	return t, c.Uses(), c.Err()
}

// CheckSecrets refuses values from Secrets in run, where other processes on the machine can read them.
func (t *Template) CheckSecrets(tenant, server snapshot.Values) error {
	for i, item := range t.run {
		if name := cmp.Or(firstSecret(item.uses.TenantValues, tenant), firstSecret(item.uses.ServerValues, server)); name != "" {
			return fmt.Errorf("run[%d] names the value %q, which comes from a Secret, and other processes can read a command line; "+
				"the administrator must pass it in env or stdin", i, name)
		}
	}
	return nil
}

// TenantValuesInRun returns the names of the tenant's values that run names.
func (t *Template) TenantValuesInRun() (names []string) {
	for _, item := range t.run {
		for _, use := range item.uses.TenantValues {
			names = append(names, use.Name)
		}
	}
	return names
}

func firstSecret(uses []snapshot.ValueUse, values snapshot.Values) string {
	for _, use := range uses {
		if values[use.Name].Secret {
			return use.Name
		}
	}
	return ""
}
