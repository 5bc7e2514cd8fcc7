package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// family tells this process's children from the orphans that it adopts.
//
// Each child is a subreaper, so its descendants stay below it while it lives, whatever group or session
// they move to. We are one too, so they come to us when it dies. An orphan therefore always belongs to a
// child that has ended. Processes in our own session were started by other code, which waits for them itself.
var family = processFamily{started: map[int]bool{}}

type processFamily struct {
	adopt    sync.Once
	adoptErr error

	mu      sync.Mutex
	started map[int]bool

	ending sync.Mutex
}

func (f *processFamily) start(cmd *exec.Cmd) error {
	f.adopt.Do(func() {
		f.adoptErr = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
		if os.Getpid() == 1 {
			go f.reapAsInit()
		}
	})
	if f.adoptErr != nil {
		return fmt.Errorf("becoming a subreaper: %w", f.adoptErr)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := cmd.Start(); err != nil {
		return err
	}
	f.started[cmd.Process.Pid] = true
	return nil
}

func (f *processFamily) forget(pid int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.started, pid)
}

// reapAsInit collects what others leave in the container, such as the orphans of a kubectl exec.
func (f *processFamily) reapAsInit() {
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	for range exits {
		f.ending.Lock()
		for _, pid := range f.orphans() {
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
		f.ending.Unlock()
	}
}

// endOrphans kills and reaps orphans, and then theirs, until none is left.
func (f *processFamily) endOrphans() {
	f.ending.Lock()
	defer f.ending.Unlock()
	for reaped := true; reaped; {
		reaped = false
		orphans := slices.DeleteFunc(f.orphans(), func(pid int) bool { return unix.Kill(pid, unix.SIGKILL) != nil })
		for _, pid := range orphans {
			_, err := unix.Wait4(pid, nil, unix.WALL, nil)
			reaped = reaped || err == nil || errors.Is(err, unix.EINTR)
		}
	}
}

func (f *processFamily) orphans() []int {
	f.mu.Lock()
	defer f.mu.Unlock()
	ours, _ := unix.Getsid(0)
	return slices.DeleteFunc(childrenOf(os.Getpid()), func(pid int) bool {
		if f.started[pid] {
			return true
		}
		session, err := unix.Getsid(pid)
		return err != nil || session == ours
	})
}

var listsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

// childrenOf returns the children of a process, or none if it is gone.
func childrenOf(pid int) []int {
	if !listsChildren() {
		return scanForChildren(pid)
	}
	tasks := fmt.Sprintf("/proc/%d/task/", pid)
	threads, _ := os.ReadDir(tasks)
	var children []int
	for _, thread := range threads {
		children = append(children, readNumbers(tasks+thread.Name()+"/children")...)
	}
	return children
}

// scanForChildren is the slow way, for a kernel built without CONFIG_PROC_CHILDREN.
func scanForChildren(parent int) []int {
	entries, _ := os.ReadDir("/proc")
	var children []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			// The line is "pid (name) state parent …", and the name may hold anything.
			stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
			fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
			if len(fields) > 1 && fields[1] == strconv.Itoa(parent) {
				children = append(children, pid)
			}
		}
	}
	return children
}

func treeMemory(pid int) int64 {
	var bytes int64
	if pages := readNumbers(fmt.Sprintf("/proc/%d/statm", pid)); len(pages) > 2 {
		resident, shared := pages[1], pages[2]
		bytes = int64(resident-shared) * int64(os.Getpagesize())
	}
	for _, child := range childrenOf(pid) {
		bytes += treeMemory(child)
	}
	return bytes
}

func readNumbers(path string) []int {
	text, _ := os.ReadFile(path)
	var numbers []int
	for field := range strings.FieldsSeq(string(text)) {
		if number, err := strconv.Atoi(field); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
