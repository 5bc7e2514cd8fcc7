package backend

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
)

// net/http sends a GET again when a kept connection closes without an answer, and some services act on a GET.
// It has no switch for that, but it asks for the proxy before each attempt, and an error there ends the request.

type (
	repeatableKey struct{}
	writtenKey    struct{}
)

// Repeatable marks the context of requests that do no harm if they arrive twice.
func Repeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, repeatableKey{}, true)
}

// sendOnce returns a request that proxyOnce refuses after it has been written.
func sendOnce(request *http.Request) *http.Request {
	replayed := request.Method == http.MethodGet || request.Method == http.MethodHead || request.Method == http.MethodOptions ||
		request.Header["Idempotency-Key"] != nil || request.Header["X-Idempotency-Key"] != nil
	if !replayed || request.Context().Value(repeatableKey{}) != nil {
		return request
	}
	written := new(atomic.Bool)
	ctx := context.WithValue(request.Context(), writtenKey{}, written)
	return request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { written.Store(true) }}))
}

func proxyOnce(request *http.Request) (*url.URL, error) {
	if written, ok := request.Context().Value(writtenKey{}).(*atomic.Bool); ok && written.Load() {
		return nil, errors.New("the connection closed before the answer")
	}
	return http.ProxyFromEnvironment(request)
}
