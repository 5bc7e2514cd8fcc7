//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"evamcp.dev/operator/test/e2e/harness"
)

// alternating sends each request to the next replica, until it is told to use the Ingress.
type alternating struct {
	replicas   replicas
	requests   atomic.Int64
	useIngress atomic.Bool
}

func (a *alternating) RoundTrip(request *http.Request) (*http.Response, error) {
	if a.useIngress.Load() {
		return harness.Ingress().RoundTrip(request)
	}
	return a.replicas[a.requests.Add(1)%int64(len(a.replicas))].RoundTrip(request)
}

func TestSessionsWorkOnEitherReplicaAndSurviveARollout(t *testing.T) {
	t.Parallel()
	_, server := deployReports(t)
	each := replicasOf(t, server)
	wantEqual(t, "the number of replicas", len(each), 2)

	route := &alternating{replicas: each}
	streamable := server.Connect(harness.Chat{Tenant: "main", Via: route})
	sse := server.Connect(harness.Chat{Tenant: "branch", SSE: true, Via: &alternating{replicas: each}})
	for i := range 10 {
		harness.Must(t, getReport(streamable, "main", fmt.Sprint(i)))
		harness.Must(t, getReport(sse, "branch", fmt.Sprint(i)))
	}

	if streamable.ID() == "" {
		t.Fatal("the connection has no session to lose")
	}
	route.useIngress.Store(true)
	server.Rollout()
	server.WaitDrained()
	harness.Must(t, getReport(streamable, "main", "after"))
}

func TestTenRolloutsLoseNoCallAndNoSession(t *testing.T) {
	t.Parallel()
	const rollouts, leastCalls = 10, 20_000
	_, server := deployReports(t)
	load := newLoad(t)
	for range 4 {
		load.keepCalling(server, asMain, 20*time.Millisecond)
		load.keepCalling(server, asBranch, 20*time.Millisecond)
	}
	for range rollouts {
		before := load.calls.Load()
		server.Rollout()
		load.await(before + leastCalls/rollouts - load.calls.Load())
	}
	server.WaitDrained()
	t.Logf("%d calls during %d rollouts", load.stop(), rollouts)
}
