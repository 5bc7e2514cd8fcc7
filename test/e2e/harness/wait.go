package harness

import (
	"testing"
	"time"
)

// Patience is how long anything may take. It is far above the usual, because test machines are busy.
const Patience = 3 * time.Minute

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually repeats check until it returns nil, and returns how long that took.
func Eventually(t testing.TB, what string, check func() error) time.Duration {
	t.Helper()
	start := time.Now()
	for {
		err := check()
		took := time.Since(start)
		switch {
		case err == nil:
			return took
		case took > Patience:
			t.Fatalf("waiting for %s: %v", what, err)
		}
		// The pause grows with the wait, so the result is within a tenth of the truth.
		time.Sleep(min(50*time.Millisecond+took/10, time.Second))
	}
}

// Await returns what a channel delivers.
func Await[T any](t testing.TB, what string, channel <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-channel:
	case <-time.After(Patience):
		t.Fatalf("waiting for %s: it did not end", what)
	}
	return value
}

// Start runs work in the background, for Await to collect its result.
func Start(work func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	return result
}
