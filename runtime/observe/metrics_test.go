package observe_test

import (
	"io"
	"strconv"
	"testing"

	"evamcp.dev/operator/runtime/observe"
)

func TestSeriesAreBoundedAndNoCallGoesUncounted(t *testing.T) {
	const calls = 30000
	recorder := observe.NewRecorder(io.Discard)
	for i := range calls {
		tenant := strconv.Itoa(i % 2003)
		recorder.Record(observe.Event{Kind: observe.Call, Outcome: observe.OK, Tenant: tenant, Name: strconv.Itoa(i % 701)})
		recorder.Record(observe.Event{Kind: observe.Upload, Outcome: observe.OK, Tenant: tenant})
	}
	families, err := recorder.Metrics.Gather()
	if err != nil {
		t.Fatal(err)
	}
	most := map[string]int{"evamcp_calls_total": 5000 + 501, "evamcp_transfers_total": 1001}
	for _, family := range families {
		if limit, ours := most[family.GetName()]; ours {
			delete(most, family.GetName())
			var total float64
			for _, series := range family.GetMetric() {
				total += series.GetCounter().GetValue()
			}
			if len(family.GetMetric()) > limit || total != calls {
				t.Errorf("%s has %d series that add up to %v", family.GetName(), len(family.GetMetric()), total)
			}
		}
	}
	if len(most) > 0 {
		t.Errorf("missing: %v", most)
	}
}
