package app

import (
	"context"
	"net"
)

// Listen opens a port for Serve. EVA opens a connection for each chat, so it spares each one the set-up
// of multipath TCP and of TCP's keep-alive: the server's own timeouts and keep-alives find dead clients.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	config := net.ListenConfig{KeepAlive: -1}
	config.SetMultipathTCP(false)
	return config.Listen(ctx, "tcp", address)
}
