package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/snapshot"
)

// The variables, and the field of tenant and server that holds their values.
const (
	varArgs     = "args"
	varFiles    = "files"
	varTenant   = "tenant"
	varServer   = "server"
	varResponse = "response"
	fieldValues = "values"
)

var variables = []string{varArgs, varFiles, varTenant, varServer, varResponse}

// reference is a variable and the constant field names that follow it.
type reference struct {
	path []string
	// tested has the length of each start of path whose presence the reference asks about.
	tested []int
}

// guarded reports whether one of an expression's references asks if path is present.
func guarded(references []reference, path []string) bool {
	return slices.ContainsFunc(references, func(r reference) bool {
		return slices.Contains(r.tested, len(path)) && slices.Equal(r.path[:len(path)], path)
	})
}

// Uses is what templates name. Each list is sorted.
type Uses struct {
	Args []string
	// AnyArg is true if args is used whole, or with a computed name.
	AnyArg                     bool
	Files                      []string
	Response                   bool
	TenantValues, ServerValues []snapshot.ValueUse
}

// add records the references of one expression.
func (u *Uses) add(references []reference) {
	for _, r := range references {
		optional := guarded(references, r.path)
		switch root := r.path[0]; {
		case root == varResponse:
			u.Response = true
		case len(r.path) == 1:
			u.AnyArg = true
		case root == varArgs:
			u.Args = withName(u.Args, r.path[1])
		case root == varFiles:
			u.Files = withName(u.Files, r.path[1])
		case root == varTenant && r.path[1] == fieldValues:
			u.TenantValues = withValue(u.TenantValues, r.path[2], optional)
		case root == varServer && r.path[1] == fieldValues:
			u.ServerValues = withValue(u.ServerValues, r.path[2], optional)
		}
	}
}

func withName(names []string, name string) []string {
	if i, found := slices.BinarySearch(names, name); !found {
		return slices.Insert(names, i, name)
	}
	return names
}

func withValue(uses []snapshot.ValueUse, name string, optional bool) []snapshot.ValueUse {
	i, found := slices.BinarySearchFunc(uses, name, func(use snapshot.ValueUse, name string) int { return cmp.Compare(use.Name, name) })
	if !found {
		return slices.Insert(uses, i, snapshot.ValueUse{Name: name, Optional: optional})
	}
	uses[i].Optional = uses[i].Optional && optional
	return uses
}

// check reports why a reference names nothing here.
func (e Env) check(path []string) error {
	if available := e.variables(); !slices.Contains(available, path[0]) {
		return fmt.Errorf("%s is not available in this field, which can use %s%s", path[0], strings.Join(available, ", "), hints[path[0]])
	}
	switch path[0] {
	case varArgs:
		if e.Args.Open {
			return nil
		}
		return checkField(path, 1, e.Args.Names)
	case varResponse:
		return checkField(path, 1, e.Response)
	case varFiles:
		if len(path) == 1 {
			return fmt.Errorf("name one file, as in files.%s", e.Files[0])
		}
		return cmp.Or(checkField(path, 1, e.Files), checkField(path, 2, e.FileFields), checkField(path, 3, nil))
	case varTenant:
		return checkOwner(path, "id", "name", fieldValues)
	}
	return checkOwner(path, "name", fieldValues)
}

var hints = map[string]string{
	varTenant: "; tenant needs spec.tenants, and a field that is used for one tenant",
	varFiles:  "; files holds a tool's fileInputs",
}

func (e Env) variables() []string {
	absent := map[string]bool{varArgs: e.Args == nil, varFiles: len(e.Files) == 0, varTenant: e.NoTenant, varResponse: len(e.Response) == 0}
	return slices.DeleteFunc(slices.Clone(variables), func(name string) bool { return absent[name] })
}

// checkOwner insists that values are named one by one, because pods receive only those that are.
func checkOwner(path []string, fields ...string) error {
	if len(path) == 1 || (len(path) == 2 && path[1] == fieldValues) {
		return errors.New("name one field or value, as in " + path[0] + ".values.apiUrl; the name cannot be computed")
	}
	if path[1] == fieldValues {
		return checkField(path, 3, nil)
	}
	return cmp.Or(checkField(path, 1, fields), checkField(path, 2, nil))
}

func checkField(path []string, depth int, known []string) error {
	if len(path) <= depth || slices.Contains(known, path[depth]) {
		return nil
	}
	return fmt.Errorf("%s has no field %q; %s", strings.Join(path[:depth], "."), path[depth], listFields(known))
}

func listFields(names []string) string {
	const most = 20
	switch {
	case len(names) == 0:
		return "it has no fields"
	case len(names) > most:
		names = append(names[:most:most], "…")
	}
	return fmt.Sprintf("it has %.1000s", strings.Join(names, ", "))
}
