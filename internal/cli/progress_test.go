package cli

import (
	"io"
	"strings"
	"testing"
)

func TestProgressShowsOnlyLongTransfers(t *testing.T) {
	const size = 4 << 10
	for _, c := range []struct {
		name    string
		columns int
		long    bool
		size    int64
		want    string
	}{
		{"a short one", 0, false, size, ""},
		{"in a log", 0, true, 2 * size, "Sending: 4.0 KiB of 8.0 KiB (50%)\n"},
		{"of unknown size", 0, true, -1, "Sending: 4.0 KiB\n"},
		{"on a narrow terminal, in place and then cleared", 11, true, size, "\rSending: 4\r          \r"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var out strings.Builder
			p := &progress{out: &out, columns: c.columns}
			transfer := p.meter(strings.NewReader(strings.Repeat("x", size)), "Sending", c.size).(*meter)
			if transfer.next = transfer.next.AddDate(1, 0, 0); c.long {
				transfer.next = transfer.next.AddDate(-2, 0, 0)
			}
			n, err := io.Copy(io.Discard, transfer)
			if p.clear(); n != size || err != nil || out.String() != c.want {
				t.Errorf("read %d, %v, and showed %q; want %q", n, err, out.String(), c.want)
			}
		})
	}
}
