package sandbox

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
)

// ExitError is a child that ended with a code other than zero, or by a signal.
type ExitError struct {
	// Code is -1 after a signal.
	Code int
	// Stderr is the masked end of its stderr.
	Stderr string

	cause, hint string
}

func (e *ExitError) Error() string {
	text := "the program " + e.cause
	if e.Stderr != "" {
		text += ": " + e.Stderr
	}
	if e.hint != "" {
		text += "\n" + e.hint
	}
	return text
}

func (p *Process) exitError(state *os.ProcessState) error {
	if state.Success() {
		return nil
	}
	e := &ExitError{Code: state.ExitCode(), Stderr: p.Stderr(), cause: fmt.Sprintf("exited with code %d", state.ExitCode())}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		e.cause = fmt.Sprintf("ended by signal %d (%v)", int(status.Signal()), status.Signal())
		if status.Signal() == syscall.SIGKILL && !p.stopping.Load() {
			e.cause = "was killed, most likely because it ran out of memory"
			e.hint = "Raise the memory limit in pod.resources, or give it a smaller input."
		}
	}
	if e.hint == "" && !p.spec.Unconfined {
		e.hint = sandboxHint(strings.ReplaceAll(e.Stderr, p.spec.Dir.top, ""))
	}
	return e
}

var (
	denied       = regexp.MustCompile(`(?i)permission denied|EACCES|read-only file system|EROFS|отказано в доступе`)
	ownProcEntry = regexp.MustCompile(`/proc/self|uv_resident_set_memory`)
	sharedTemps  = regexp.MustCompile(`(^|[^\w/])(/tmp|/var/tmp|/dev/shm)\b|SemLock`)
)

// sandboxHint explains a failure that the sandbox may have caused.
func sandboxHint(stderr string) string {
	switch {
	case !denied.MatchString(stderr):
		return ""
	case ownProcEntry.MatchString(stderr):
		return "In the sandbox, only the first process can read /proc/self: name the real program, or end its wrapper script with exec."
	case sharedTemps.MatchString(stderr):
		return "The sandbox closes /tmp and /dev/shm, which all tenants would share: have the program use $TMPDIR."
	}
	return "In the sandbox, a program may write only in its working directory, $HOME and $TMPDIR, " +
		"and cannot read the server's own files or other processes' /proc entries."
}
