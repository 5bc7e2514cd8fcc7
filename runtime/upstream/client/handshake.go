package client

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/wire"
)

// Hello is what a server says about itself.
type Hello struct {
	Revision     wire.Revision
	Capabilities wire.Object
	Instructions string
}

// Has reports whether the server declares a capability.
func (h Hello) Has(capability string) bool {
	value := h.Capabilities.Get(capability)
	return value != nil && string(value) != "null"
}

// Stateless reports whether the connection speaks a revision that has no sessions.
func (c *Conn) Stateless() bool { return c.Hello.Revision.Stateless() }

var clientInfo = append(wire.AppendText([]byte(`{"name":"evamcp","version":`), layout.Version), '}')

// handshake tries initialize before discovery, which some older servers ignore and others crash on.
func (c *Conn) handshake(ctx context.Context) error {
	if c.options.Revision.Stateless() {
		return c.discover(ctx)
	}
	err := c.initialize(ctx)
	if refused(err) && c.discover(ctx) == nil {
		return nil
	}
	return err
}

// refused reports whether a server is there, but did not take a request in that form.
func refused(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && status.wrongForm() || errors.As(err, new(*wire.Error))
}

func (c *Conn) initialize(ctx context.Context) error {
	result, err := c.Fetch(ctx, methodInitialize, wire.Object{}.
		With("protocolVersion", wire.AppendText(nil, string(c.options.Revision))).
		With("capabilities", orEmpty(c.options.Capabilities)).
		With("clientInfo", clientInfo))
	if err != nil {
		return err
	}
	revision := wire.Revision(result.Text("protocolVersion"))
	if !revision.Known() || revision.Stateless() {
		return fmt.Errorf("it answered the handshake with the MCP revision %.32q, which is not supported", revision)
	}
	c.greet(revision, result)
	ctx, cancel := context.WithTimeout(ctx, c.options.StartTimeout)
	defer cancel()
	message := wire.NewBuffer()
	message.Bytes = wire.AppendRequest(message.Bytes, nil, methodInitialized, nil)
	return c.transport.send(ctx, message, nil)
}

func (c *Conn) discover(ctx context.Context) error {
	const revision = wire.Revision20260728
	c.greet(revision, nil)
	result, err := c.Fetch(ctx, methodDiscover, nil)
	if err != nil {
		return err
	}
	supported, _ := wire.ParseArray(result.Get("supportedVersions"))
	if !slices.ContainsFunc(supported, func(raw []byte) bool { return string(raw) == `"`+string(revision)+`"` }) {
		return wire.Errorf(wire.CodeUnsupportedRevision, "it does not speak the MCP revision %s", revision)
	}
	c.greet(revision, result)
	return nil
}

func (c *Conn) greet(revision wire.Revision, result wire.Object) {
	c.Hello = Hello{Revision: revision, Capabilities: result.Object("capabilities"), Instructions: result.Text("instructions")}
	if overHTTP, ok := c.transport.(*streamable); ok {
		overHTTP.setHeader(wire.HeaderRevision, string(revision))
	}
}

// open completes the handshake and starts to listen. If it fails, the connection is closed.
func (c *Conn) open(ctx context.Context) (*Conn, error) {
	if err := c.handshake(ctx); err != nil {
		c.Close()
		return nil, err
	}
	if c.Stateless() {
		c.watchLists(ctx)
	} else if overHTTP, ok := c.transport.(*streamable); ok {
		overHTTP.watch(ctx)
	}
	return c, nil
}
