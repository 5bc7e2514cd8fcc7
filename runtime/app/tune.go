package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroom is the least garbage that a collection waits for. The runtime's own heap is a few MiB,
	// at which Go would collect hundreds of times a second, for a fifth of the CPU time of a small call.
	headroom = 16 << 20
	// A process is idle when it allocates less than idleBytes, as probes do, in idlePeriod.
	idlePeriod = 3 * time.Second
	idleBytes  = 512 << 10
)

// TuneProcess fits Go's runtime to many small requests. It concerns the whole process, so a main calls it, once.
func TuneProcess() {
	relaxTimers()
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
}

// paceCollector makes the collector run less often under load, and returns the memory when the load ends.
func paceCollector() {
	// It counts as live heap, but is never written to and so takes no memory. A higher GOGC would also multiply a large heap.
	ballast := make([]byte, headroom)
	go func() {
		allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		var before, released uint64
		for range time.Tick(idlePeriod) {
			metrics.Read(allocated)
			now := allocated[0].Value.Uint64()
			if now-before < idleBytes && now-released > headroom/8 {
				runtime.GC() // pooled buffers last through one collection
				debug.FreeOSMemory()
				released = now
			}
			before = now
			runtime.KeepAlive(ballast)
		}
	}()
}
