package tool_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"evamcp.dev/operator/runtime/app/apptest"
	"evamcp.dev/operator/runtime/snapshot"
)

const compareTool = `
tools:
  - {name: compare, description: Compares., acrossTenants: true, http: {backend: erp}, result: "${response.body.revenue}"}
`

type acrossResult struct {
	Results []struct {
		Tenant, Name, Error string
		Result              any
	}
}

func TestS10_AcrossTenantsCoversTheAllowedListWithEachTenantsOwnRules(t *testing.T) {
	backend := restBackend(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/broken/" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintf(w, `{"revenue":%q}`, r.URL.Path+r.Header.Get("X-Api-Key"))
	})
	denied, limited := restTenant("denied", backend), restTenant("limited", backend)
	denied.Tools.Deny, limited.Limits.ConcurrentCalls = []string{"comp*"}, 1
	server := apptest.Start(t, apptest.Snapshot(restProgram(t, compareTool),
		restTenant("main", backend), restTenant("outside", backend), restTenant("broken", backend), apptest.Tenant("bare"), denied, limited))

	// The second round shows that the first gave back the tenant's one slot.
	for range 2 {
		rows := decoded[acrossResult](t, server.Connect("main", "limited", "denied", "broken", "bare", "unknown").Call("compare", "")).Results
		want := []string{"main MAIN /main/key/main", "bare BARE <nil>.*no value", `broken BROKEN <nil>.*403 Forbidden: {"revenue":"/broken/[secret]"}`,
			"denied DENIED <nil>.*not available", "limited LIMITED /limited/key/limited"}
		if len(rows) != len(want) {
			t.Fatalf("got %+v", rows)
		}
		for i, row := range rows {
			start, fragment, _ := strings.Cut(want[i], ".*")
			if fmt.Sprint(row.Tenant, " ", row.Name, " ", row.Result) != start || !strings.Contains(row.Error, fragment) {
				t.Errorf("row %d is %+v, want %s", i, row, want[i])
			}
		}
	}
	expectOutcomes(t, server.Connect("limited"), []outcome{{"the primary is counted once", "compare", "",
		`{"results":[{"tenant":"limited","name":"LIMITED","result":"/limited/key/limited"}]}`}})
}

func TestS9_ASuspendedTenantsRowEndsAndItsLimitCountsOtherChats(t *testing.T) {
	arrived := make(chan struct{})
	backend := restBackend(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/demo/" {
			close(arrived)
			<-r.Context().Done()
		}
		fmt.Fprint(w, `{"revenue":1}`)
	})
	program, main, demo := restProgram(t, compareTool), restTenant("main", backend), restTenant("demo", backend)
	demo.Limits.ConcurrentCalls = 1
	server := apptest.Start(t, apptest.Snapshot(program, main, demo))
	chat, first := server.Connect("main", "demo"), make(chan string)
	go func() {
		text, _ := chat.Try("compare", "")
		first <- text
	}()
	<-arrived
	if rows := decoded[acrossResult](t, chat.Call("compare", "")).Results; !strings.Contains(rows[1].Error, "limits.concurrentCalls") {
		t.Errorf("at the limit: %+v", rows)
	}
	server.Load(apptest.Snapshot(program, main))
	if rows := decoded[acrossResult](t, <-first).Results; rows[0].Result != 1.0 || !strings.Contains(rows[1].Error, "suspended or deleted") {
		t.Errorf("after the suspension: %+v", rows)
	}
}

func TestAcrossTenantsRunsSixteenAtOnce(t *testing.T) {
	const tenants, atOnce = 100, 16
	var running, arrived atomic.Int32
	full := make(chan struct{})
	backend := restBackend(t, func(w http.ResponseWriter, r *http.Request) {
		if now := running.Add(1); now > atOnce {
			t.Errorf("%d requests at once", now)
		}
		if arrived.Add(1) == atOnce {
			close(full)
		}
		<-full
		running.Add(-1)
		fmt.Fprintf(w, `{"revenue":%q}`, r.Header.Get("X-Api-Key"))
	})
	var all []snapshot.Tenant
	var ids []string
	for i := range tenants {
		ids = append(ids, fmt.Sprintf("t%03d", i))
		all = append(all, restTenant(ids[i], backend))
	}
	rows := decoded[acrossResult](t, apptest.Start(t, apptest.Snapshot(restProgram(t, compareTool), all...)).Connect(ids...).Call("compare", "")).Results
	for i, id := range ids {
		if rows[i].Tenant != id || rows[i].Result != "key/"+id {
			t.Fatalf("row %d is %+v", i, rows[i])
		}
	}
}
