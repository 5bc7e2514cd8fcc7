package sandbox

import (
	"fmt"
	"testing"
)

func TestManyHiddenFilesLeaveTheirNeighboursReadable(t *testing.T) {
	dir := t.TempDir()
	var hidden []string
	for i := range 10_000 {
		hidden = append(hidden, writeFile(t, dir, fmt.Sprint(i%3), fmt.Sprintf("%d.yaml", i)))
	}
	neighbour := writeFile(t, hidden[0]+".txt")
	s := newSandbox(t, hidden...)
	got, err := run(t, s, shell(t, s, `cat "$DIR"/*/*.yaml 2>/dev/null; cat "$OPEN"`, "DIR="+dir, "OPEN="+neighbour))
	if err != nil || got != "private" {
		t.Errorf("got %.100q, %v; want the neighbour's one line", got, err)
	}
}
