package launcher

import (
	"runtime"
	"syscall"
	"unsafe"
)

const (
	// The launcher's variables are its mode and the program's path, then the program's arguments and variables, each
	// behind a prefix. So nothing meant for the program, such as LD_PRELOAD, acts before the confinement does.
	modeVariable    = "EVAMCP_LAUNCH"
	programVariable = "EVAMCP_PROGRAM"
	argumentPrefix  = "A"
	variablePrefix  = "V"

	confinedMode, unconfinedMode = "confined", "unconfined"

	// reportFD takes the reason if the program cannot start, and is closed when it does. rulesFD is a Landlock ruleset.
	reportFD, rulesFD = 3, 4
)

// What package syscall lacks of the kernel's headers.
const (
	sysLandlockAddRule      = 445
	sysLandlockRestrictSelf = 446
	landlockPathBeneath     = 1
	landlockRead            = 1<<2 | 1<<3
	prSetChildSubreaper     = 36
	prSetNoNewPrivs         = 38
	capabilityVersion3      = 0x20080522
	usualTimerSlack         = 50_000 // nanoseconds
)

// Wrap returns the arguments and environment with which this binary becomes a program.
// It must be given a pipe for its report as its first extra file and, if confined, a ruleset as its second.
func Wrap(program string, args, env []string, confined bool) (launcherArgs, launcherEnv []string) {
	mode := unconfinedMode
	if confined {
		mode = confinedMode
	}
	launcherEnv = []string{modeVariable + "=" + mode, programVariable + "=" + program, "GOMAXPROCS=1"}
	for i, arg := range args {
		launcherEnv = append(launcherEnv, argumentPrefix+number(i)+"="+arg)
	}
	for i, variable := range env {
		launcherEnv = append(launcherEnv, variablePrefix+number(i)+"="+variable)
	}
	return []string{"evamcp-launcher"}, launcherEnv
}

func init() {
	if mode, asked := syscall.Getenv(modeVariable); asked {
		// Landlock, seccomp and capabilities belong to a thread, so the same one must call exec.
		runtime.LockOSThread()
		_, _ = syscall.Write(reportFD, []byte(launch(mode != unconfinedMode)))
		syscall.Exit(127)
	}
}

// launch returns only if it fails, with the reason.
func launch(confined bool) string {
	syscall.CloseOnExec(reportFD)
	volunteerForOOMKill()
	_ = prctl(syscall.PR_SET_TIMERSLACK, usualTimerSlack, nil) // the runtime's own would make the program's sleeps late
	if err := prctl(prSetChildSubreaper, 1, nil); err != nil {
		return "becoming a subreaper: " + err.Error()
	}
	if confined {
		if err := confine(); err != nil {
			return "entering the sandbox: " + err.Error()
		}
	}
	program, _ := syscall.Getenv(programVariable)
	err := syscall.Exec(program, list(argumentPrefix), list(variablePrefix))
	return err.Error() + "; check that it exists with its interpreter, is executable, has no CRLF line ends, is built for this machine, " +
		"and does not lie among the server's own files"
}

// volunteerForOOMKill makes the kernel pick the child, not the runtime, when memory runs out.
func volunteerForOOMKill() {
	if fd, err := syscall.Open("/proc/self/oom_score_adj", syscall.O_WRONLY|syscall.O_CLOEXEC, 0); err == nil {
		_, _ = syscall.Write(fd, []byte("1000"))
	}
}

func confine() error {
	syscall.CloseOnExec(rulesFD)
	for _, step := range []func() error{allowOwnProcEntry, dropPrivileges, enforceRules, filterSystemCalls} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func allowOwnProcEntry() error {
	fd, err := syscall.Open("/proc/self", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	rule := struct {
		access uint64
		fd     int32
	}{landlockRead, int32(fd)}
	return failure(syscall.RawSyscall6(sysLandlockAddRule, rulesFD, landlockPathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0))
}

// dropPrivileges gives up the capabilities of a root user for good.
func dropPrivileges() error {
	if err := prctl(prSetNoNewPrivs, 1, nil); err != nil {
		return err
	}
	header, none := [2]uint32{capabilityVersion3, 0}, [6]uint32{}
	return failure(syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0))
}

func enforceRules() error { return failure(syscall.RawSyscall(sysLandlockRestrictSelf, rulesFD, 0, 0)) }

func prctl(option, value uintptr, data unsafe.Pointer) error {
	return failure(syscall.RawSyscall6(syscall.SYS_PRCTL, option, value, uintptr(data), 0, 0, 0))
}

func failure(_, _ uintptr, errno syscall.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

// list reads the numbered variables that Wrap wrote.
func list(prefix string) (items []string) {
	for {
		item, ok := syscall.Getenv(prefix + number(len(items)))
		if !ok {
			return items
		}
		items = append(items, item)
	}
}

// number is strconv.Itoa, which would be initialised too late.
func number(n int) string {
	const digits = "0123456789"
	if n < len(digits) {
		return digits[n : n+1]
	}
	return number(n/10) + number(n%10)
}
