package client

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"evamcp.dev/operator/runtime/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type deaf struct{}

func (deaf) Notify(string, []byte)                               {}
func (deaf) Ask(context.Context, string, []byte) ([]byte, error) { return []byte("{}"), nil }

// scripted connects to a server that answers the handshake, and then leaves its pipes to the test.
func scripted(t *testing.T) (conn *Conn, requests *bufio.Reader, output io.WriteCloser) {
	serverIn, input := io.Pipe()
	clientIn, output := io.Pipe()
	requests, greeted := bufio.NewReader(serverIn), make(chan struct{})
	go func() {
		defer close(greeted)
		_, _ = requests.ReadString('\n')
		fmt.Fprintln(output, `{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25"}}`)
		_, _ = requests.ReadString('\n')
	}()
	conn, err := OpenStdio(t.Context(), input, clientIn, Options{
		Revision: wire.Revision20251125, Listener: deaf{}, Noise: func([]byte) {}, Timeout: time.Minute, StartTimeout: time.Minute,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	<-greeted
	return conn, requests, output
}

func fetch(ctx context.Context, conn *Conn) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := conn.Fetch(ctx, "m", nil)
		done <- err
	}()
	return done
}

func TestDamagedReplyWithoutAnIDFailsOnlyTheCallThatNothingElseAnswers(t *testing.T) {
	conn, requests, output := scripted(t)
	var calls []<-chan error
	for range 3 { // their ids are 2, 3 and 4
		calls = append(calls, fetch(t.Context(), conn))
		_, _ = requests.ReadString('\n')
	}
	fmt.Fprintln(output, `{"result":{"n":NaN},"jsonrpc":"2.0","id":3}`+"\n"+`{"jsonrpc":"2.0","id":4,"result":{}}`+"\n"+`{"jsonrpc":"2.0","id":2,"result":{}}`)
	if first, second, third := <-calls[0], <-calls[1], <-calls[2]; first != nil || third != nil || !strings.Contains(fmt.Sprint(second), "cannot be read") {
		t.Errorf("got %v, %v and %v", first, second, third)
	}
}

func TestServerThatDoesNotReadHoldsNoCallerPastItsCancellation(t *testing.T) {
	conn, _, _ := scripted(t)
	ctx, cancel := context.WithCancel(t.Context())
	first, second := fetch(ctx, conn), fetch(ctx, conn)
	if cancel(); <-first == nil || <-second == nil {
		t.Error("a cancelled call succeeded")
	}
}

func FuzzServerOutput(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":2,"result":{}}`)
	f.Add(`x{"jsonrpc":"2.0","id":2,"error":1}` + "\n" + `{"result":{"jsonrpc"`)
	f.Add(`{"jsonrpc":"2.0","id":"q","method":"ping"}` + "\n" + `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":2}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		conn, requests, output := scripted(t)
		call := fetch(t.Context(), conn)
		_, _ = requests.ReadString('\n')
		fmt.Fprintln(output, lines)
		output.Close()
		if err := <-call; err == nil && !strings.Contains(lines, "2") {
			t.Errorf("%q answered a call whose id it does not hold", lines)
		}
	})
}
