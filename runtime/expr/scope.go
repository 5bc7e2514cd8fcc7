package expr

import (
	"errors"
	"fmt"
	"strings"

	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

// Scope gives the variables their values. Neither it nor its Values are safe for concurrent use.
type Scope struct {
	// Tenant gives tenant and server.
	Tenant *tenant.Tenant
	// Args, Files and Response are objects, and may be nil where the Env does not allow them.
	Args, Files, Response *Value

	tenant, server *Value
}

// ServerScope returns a scope for templates that were compiled with NoTenant.
func ServerScope(server *snapshot.Server) *Scope {
	return &Scope{Tenant: &tenant.Tenant{Server: server.Name, ServerValues: server.Values}}
}

func (s *Scope) variable(name string) *Value {
	switch name {
	case varArgs:
		return s.Args
	case varFiles:
		return s.Files
	case varResponse:
		return s.Response
	case varTenant:
		if t := s.Tenant; s.tenant == nil {
			s.tenant = Object(Field{"id", String(t.ID)}, Field{"name", String(t.Name)}, Field{fieldValues, s.valuesObject(varTenant, t.Values)})
		}
		return s.tenant
	case varServer:
		if t := s.Tenant; s.server == nil {
			s.server = Object(Field{"name", String(t.Server)}, Field{fieldValues, s.valuesObject(varServer, t.ServerValues)})
		}
		return s.server
	}
	return nil
}

func (s *Scope) valuesObject(owner string, values snapshot.Values) *Value {
	fields := make([]Field, 0, len(values))
	for name, value := range values {
		field := Field{name, String(value.Text)}
		if value.Unreadable {
			field.Value = failing(&missingError{path: []string{owner, fieldValues, name}, tenant: s.Tenant})
		}
		fields = append(fields, field)
	}
	return Object(fields...)
}

func failing(err error) *Value { return Lazy(func() (*Value, error) { return nil, err }) }

func (s *Scope) resolve(path []string) (*Value, error) {
	value := s.variable(path[0])
	if value == nil {
		return nil, fmt.Errorf("%s has no value here", path[0])
	}
	for depth := 1; depth < len(path); depth++ {
		next, err := value.Field(path[depth])
		if err != nil {
			return nil, err
		}
		if next == nil {
			return nil, &missingError{path: path[:depth+1], parent: value, tenant: s.Tenant}
		}
		value = next
	}
	return value, nil
}

// missingError is a reference whose last name is not there.
type missingError struct {
	path   []string
	parent *Value
	tenant *tenant.Tenant
}

func (e *missingError) name() string { return e.path[len(e.path)-1] }

func (e *missingError) Error() string {
	switch e.path[0] {
	case varArgs, varFiles:
		return fmt.Sprintf("the argument %q is needed here, but was not given; call again with it", strings.Join(e.path[1:], "."))
	case varTenant:
		return fmt.Sprintf("tenant %q has no value %q; the administrator must add it to the McpTenant's spec.values, "+
			"or create the Secret or ConfigMap that it comes from", e.tenant.ID, e.name())
	case varServer:
		return fmt.Sprintf("the server has no value %q; the administrator must add it to the McpServer's spec.values, "+
			"or create the Secret or ConfigMap that it comes from", e.name())
	}
	parent := strings.Join(e.path[:len(e.path)-1], ".")
	if kind := e.parent.Kind(); kind != KindObject {
		return fmt.Sprintf("%s is %s, so it has no field %q", parent, kind, e.name())
	}
	return fmt.Sprintf("%s has no field %q; %s", parent, e.name(), listFields(e.parent.names()))
}

var errNone = errors.New("the expression has no value; give it one with orValue()")

// leftOut reports whether err only says that an optional argument or value is absent.
func leftOut(err error) bool {
	if missing, ok := errors.AsType[*missingError](err); ok {
		return missing.path[0] == varArgs
	}
	return errors.Is(err, errNone)
}
