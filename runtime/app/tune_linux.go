package app

import (
	"syscall"
	"time"
)

// timerSlack is how late the kernel may end a thread's timed sleep. With the usual 50 µs, the naps of Go's scheduler
// and its monitor (golang/go#18236) take a tenth of a small call's CPU time. Input wakes a thread at once all the same.
const timerSlack = time.Millisecond

func relaxTimers() {
	// A build with cgo cannot reach every thread, and stays as it is.
	_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(timerSlack), 0)
}
