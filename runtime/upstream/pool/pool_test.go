package pool

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

type process struct {
	place   *Place
	busy    bool
	since   time.Time
	memory  int64
	stopped bool
}

func (p *process) Idle() (time.Time, bool) { return p.since, !p.busy }
func (p *process) Stop(error)              { p.stopped = true }
func (p *process) Memory() int64           { return p.memory }

func (p *process) StopIfIdle() bool {
	p.stopped = true
	go p.place.Leave()
	return true
}

func admit(t *testing.T, pool *Pool, p *process, tenant string, most int) (err error) {
	if p.place, err = pool.Admit(t.Context(), p, Claim{Upstream: "u", Tenant: tenant, MaxProcesses: most, Rivals: true}); err == nil {
		p.place.Started()
	}
	return err
}

func TestLimitsHoldAndNoBusyProcessIsStoppedWhateverTheOrder(t *testing.T) {
	const most, share = 8, 6
	random, pool := rand.New(rand.NewPCG(3, 4)), New(0)
	var all []*process
	for i := range 500 {
		p := &process{since: time.Unix(int64(i), 0)}
		if admit(t, pool, p, fmt.Sprint(random.IntN(10)/8), most) == nil {
			all = append(all, p)
		}
		running := map[string]int{}
		for _, p := range all {
			if p.stopped && p.busy {
				t.Fatal("a busy process was stopped")
			}
			if !p.stopped {
				running[p.place.Tenant]++
				p.busy = random.IntN(4) > 0
			}
		}
		if running["0"] > share || running["1"] > share || pool.Len() > most {
			t.Fatalf("after %d starts, %v are running", i, running)
		}
	}
	if len(all) <= most {
		t.Errorf("only %d processes ever got room", len(all))
	}
}

func TestMemoryAdmitsByMeasuredSizeAndLeavesRoomForOtherTenants(t *testing.T) {
	pool := New(500 << 20) // 400 MiB for processes, and 300 for one tenant's
	var processes []*process
	for i, test := range []struct{ tenant, refusal string }{{"a", ""}, {"a", ""}, {"a", ""}, {"a", "this tenant's share"}, {"b", ""}, {"b", "the 400 MiB"}} {
		p := &process{busy: true, memory: 100 << 20}
		processes = append(processes, p)
		if err := admit(t, pool, p, test.tenant, 64); (err == nil) != (test.refusal == "") || !strings.Contains(fmt.Sprint(err), test.refusal) {
			t.Fatalf("process %d: got %v, want %q", i, err, test.refusal)
		}
	}
	processes[1].memory = 200 << 20
	pool.Enforce()
	for i, p := range processes {
		if p.stopped != (i == 1) {
			t.Errorf("process %d: stopped is %v", i, p.stopped)
		}
	}
}
