package client

import (
	"context"
	"errors"
	"time"

	"evamcp.dev/operator/runtime/wire"
)

const (
	// openWait is how long a new connection waits for its stream of notifications.
	// Some servers send no headers before their first event.
	openWait = 500 * time.Millisecond
	// A stream that ends is opened again after a pause, which grows while streams stay short.
	shortestPause = 250 * time.Millisecond
	longestPause  = 30 * time.Second
)

// keepOpen runs stream again each time that it ends, until it reports false or ctx ends.
func keepOpen(ctx context.Context, stream func() (again bool)) {
	for wait := shortestPause; ; wait = min(2*wait, longestPause) {
		start := time.Now()
		if !stream() {
			return
		}
		if time.Since(start) > longestPause {
			wait = shortestPause
		}
		if !pause(ctx, wait) {
			return
		}
	}
}

// opening carries the outcome of the first attempt to open a stream.
type opening chan error

func (o opening) report(err error) {
	select {
	case o <- err:
	default:
	}
}

// Notify takes the acknowledgement of a subscription.
func (o opening) Notify(string, []byte) { o.report(nil) }

// Ask is never called: no question is tied to a subscription.
func (opening) Ask(context.Context, string, []byte) ([]byte, error) {
	return nil, errors.ErrUnsupported
}

func (o opening) wait(ctx context.Context, longest time.Duration) error {
	select {
	case err := <-o:
		return err
	case <-time.After(longest):
		return &TimeoutError{After: longest}
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// listen keeps a subscription of a stateless server open until stop is called.
func (c *Conn) listen(filter wire.Object) (opened opening, stop context.CancelFunc) {
	ctx, stop := context.WithCancel(c.life)
	opened = make(opening, 1)
	request := Request{Method: methodListen, Params: wire.Object{}.With("notifications", filter.AppendTo(nil)), Listener: opened, endless: true}
	c.spawn(func() {
		keepOpen(ctx, func() bool {
			reply, err := c.Do(ctx, request)
			if err == nil {
				defer reply.Release()
				if reply.Error != nil {
					err = wire.Relayed(reply.Error)
				}
			}
			opened.report(err)
			return !refused(err)
		})
	})
	return opened, stop
}

// watchLists asks a stateless server for the changes of lists that older ones send unasked.
func (c *Conn) watchLists(ctx context.Context) {
	var filter wire.Object
	for _, list := range []string{"tools", "prompts", "resources"} {
		if string(c.Hello.Capabilities.Object(list).Get("listChanged")) == "true" {
			filter = filter.With(list+"ListChanged", []byte("true"))
		}
	}
	if filter == nil {
		return
	}
	opened, _ := c.listen(filter) // it ends with the connection
	if err := opened.wait(ctx, openWait); refused(err) {
		c.options.Noise([]byte("it does not tell of changes to its lists: " + err.Error()))
	}
}

// Subscribe asks for MethodUpdated notifications about a resource that a chat wants, until unsubscribe is called.
func (c *Conn) Subscribe(ctx context.Context, chat, uri string) (unsubscribe func(context.Context) error, err error) {
	c.mu.Lock()
	c.audience.add(chat) // the server may log the URI, which is that chat's alone
	c.mu.Unlock()
	quoted := wire.AppendText(nil, uri)
	if c.Stateless() {
		opened, stop := c.listen(wire.Object{}.With("resourceSubscriptions", append(append([]byte("["), quoted...), ']')))
		if err := opened.wait(ctx, c.options.Timeout); err != nil {
			stop()
			return nil, err
		}
		return func(context.Context) error { stop(); return nil }, nil
	}
	params := wire.Object{}.With("uri", quoted)
	if _, err := c.Fetch(ctx, "resources/subscribe", params); err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		_, err := c.Fetch(ctx, "resources/unsubscribe", params)
		return err
	}, nil
}
