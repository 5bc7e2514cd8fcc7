package tenant_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"evamcp.dev/operator/runtime/snapshot"
	"evamcp.dev/operator/runtime/tenant"
)

func with(tenants ...snapshot.Tenant) *snapshot.Snapshot {
	return &snapshot.Snapshot{Server: snapshot.Server{DefaultTenant: "b"}, Tenants: tenants}
}

func named(id string) snapshot.Tenant { return snapshot.Tenant{ID: id, UID: "uid-" + id} }

// staysInsideTheList is rules T1 and T2, for any headers.
func staysInsideTheList(t *testing.T, primary, list string) {
	t.Helper()
	claim, refusal := tenant.ParseClaim([]string{primary}, []string{list})
	if refusal != nil {
		return
	}
	binding, refusal := new(tenant.Registry).Update(with(named("a"), named("b"), named("ab"))).Bind(claim)
	if refusal != nil || binding.Primary == nil {
		return
	}
	listed := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	listed = slices.DeleteFunc(listed, func(id string) bool { return strings.TrimSpace(id) == "" })
	if len(listed) == 0 {
		listed = strings.Split(primary, ",")
	}
	for _, allowed := range binding.Allowed {
		if !slices.ContainsFunc(listed, func(id string) bool { return strings.TrimSpace(id) == allowed.ID }) {
			t.Fatalf("%q and %q allow %q", primary, list, allowed.ID)
		}
	}
	if binding.Allowed[0] != binding.Primary {
		t.Fatalf("%q and %q do not put the primary first", primary, list)
	}
}

func TestT1_T2_BindingStaysInsideTheList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(most int) (s string) {
		for range random.IntN(most) {
			s += string("abA, ,"[random.IntN(6)])
		}
		return s
	}
	for range 5000 {
		staysInsideTheList(t, text(4), text(10))
	}
}

func FuzzBind(f *testing.F) {
	f.Add("a", " b, a ,,")
	f.Fuzz(staysInsideTheList)
}

func TestS9_LifeEndsOnlyWithTheTenant(t *testing.T) {
	var registry tenant.Registry
	before := registry.Update(with(named("a"), named("b"), named("c"), named("d")))
	work, cancel := before.ByID("a").Within(t.Context())
	defer cancel(nil)
	changed, recreated := named("c"), named("d")
	changed.Values, recreated.UID = snapshot.Values{"x": {Text: "1"}}, "new"
	after := registry.Update(with(named("b"), changed, recreated))

	<-work.Done()
	if revoked, ok := errors.AsType[*tenant.RevokedError](context.Cause(work)); !ok || revoked.ID != "a" {
		t.Errorf("the work of a deleted tenant ended with %v", context.Cause(work))
	}
	if after.ByID("b") != before.ByID("b") || after.ByID("c") == before.ByID("c") {
		t.Error("a tenant must be replaced exactly when it changes")
	}
	if before.ByID("b").Life().Err() != nil || before.ByID("c").Life().Err() != nil {
		t.Error("a tenant that stayed was revoked")
	}
	if before.ByID("d").Life().Err() == nil || after.ByUID("uid-d") != nil {
		t.Error("a recreated tenant lives on as the old one")
	}
}

func TestLimitsNameThemselvesAndStayApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := with(named("a"), named("b"))
		s.Server.Limits, s.Tenants[1].Limits = snapshot.Limits{CallsPerSecond: 4, ConcurrentCalls: 9}, snapshot.Limits{ConcurrentCalls: 1}
		directory := new(tenant.Registry).Update(s)
		a, b := directory.ByID("a"), directory.ByID("b")
		expect := func(err error, want string) {
			t.Helper()
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		for range 4 {
			expect(a.Begin(), "")
		}
		expect(a.Begin(), "(limits.callsPerSecond) is reached; try again in 251ms")
		expect(b.Begin(), "")
		expect(b.Begin(), "limits.concurrentCalls")
		b.End()
		expect(b.Begin(), "")
		time.Sleep(251 * time.Millisecond)
		expect(a.Begin(), "")
	})
}
