package launcher

import (
	"runtime"
	"syscall"
	"unsafe"
)

const (
	seccompModeFilter = 2
	allow             = 0x7fff0000
	refuse            = 0x00050000 | uint32(syscall.EPERM)

	// Offsets in struct seccomp_data, on a little-endian machine.
	callOffset, architectureOffset, firstArgumentOffset = 0, 4, 16

	// firstX32Call starts a second set of numbers for the same calls on amd64.
	firstX32Call = 0x40000000
)

// filterSystemCalls closes the ways to another process of the same user that Landlock leaves open:
// its resource limits and the user's key rings. Landlock guards ptrace as well.
func filterSystemCalls() error {
	architecture, known := map[string]uint32{"amd64": 0xc000003e, "arm64": 0xc00000b7}[runtime.GOARCH]
	if !known {
		return syscall.ENOTSUP
	}
	filter := []syscall.SockFilter{
		load(architectureOffset), skipIf(syscall.BPF_JEQ, architecture, 1, 0), answer(refuse),
		load(callOffset), skipIf(syscall.BPF_JGE, firstX32Call, 0, 1), answer(refuse),
	}
	for _, call := range []uint32{syscall.SYS_PTRACE, syscall.SYS_KEYCTL, syscall.SYS_ADD_KEY, syscall.SYS_REQUEST_KEY} {
		filter = append(filter, skipIf(syscall.BPF_JEQ, call, 0, 1), answer(refuse))
	}
	filter = append(filter,
		skipIf(syscall.BPF_JEQ, syscall.SYS_PRLIMIT64, 1, 0), answer(allow),
		load(firstArgumentOffset), skipIf(syscall.BPF_JEQ, 0, 0, 1), answer(allow), // process 0 is the caller
		answer(refuse),
	)
	program := syscall.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	return prctl(syscall.PR_SET_SECCOMP, seccompModeFilter, unsafe.Pointer(&program))
}

func load(offset uint32) syscall.SockFilter {
	return syscall.SockFilter{Code: syscall.BPF_LD | syscall.BPF_W | syscall.BPF_ABS, K: offset}
}

func skipIf(test uint16, value uint32, whenTrue, whenFalse uint8) syscall.SockFilter {
	return syscall.SockFilter{Code: syscall.BPF_JMP | test | syscall.BPF_K, K: value, Jt: whenTrue, Jf: whenFalse}
}

func answer(action uint32) syscall.SockFilter {
	return syscall.SockFilter{Code: syscall.BPF_RET | syscall.BPF_K, K: action}
}
