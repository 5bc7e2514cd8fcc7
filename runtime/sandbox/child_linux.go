package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"syscall"

	"evamcp.dev/operator/runtime/sandbox/launcher"
)

type child struct {
	cmd *exec.Cmd
	// procEntry keeps /proc/<pid> cached. A Landlock rule names an inode, and procfs makes a new one after an eviction.
	procEntry *os.File
	reaped    atomic.Bool
}

// startChild starts cmd through the launcher, and returns once the program itself runs.
func startChild(cmd *exec.Cmd, spec Spec, options Options) (*child, error) {
	report, reportEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(report, reportEnd)
	cmd.ExtraFiles = []*os.File{reportEnd}
	if !spec.Unconfined {
		rules, err := newRuleset(spec.Dir, options)
		if err != nil {
			return nil, err
		}
		defer closeAll(rules)
		cmd.ExtraFiles = append(cmd.ExtraFiles, rules)
	}
	cmd.Args, cmd.Env = launcher.Wrap(cmd.Path, cmd.Args, cmd.Env, !spec.Unconfined)
	cmd.Path = "/proc/self/exe"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if !spec.WatchesStdin {
		cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	}
	if err := family.start(cmd); err != nil {
		return nil, explainStart(err)
	}
	c := &child{cmd: cmd}
	c.procEntry, _ = os.Open("/proc/" + strconv.Itoa(cmd.Process.Pid))
	closeAll(reportEnd)
	if failure, _ := io.ReadAll(report); len(failure) > 0 {
		_, _ = c.wait() // it has said why it exits
		return nil, errors.New(string(failure))
	}
	return c, nil
}

func explainStart(err error) error {
	if errors.Is(err, syscall.E2BIG) {
		return fmt.Errorf("an argument or variable is longer than the kernel's limit of 128 KiB; pass long text in stdin: %w", syscall.E2BIG)
	}
	return err
}

func (c *child) signal(signal syscall.Signal) {
	if !c.reaped.Load() {
		_ = syscall.Kill(-c.cmd.Process.Pid, signal) // fails only if the group is gone
	}
}

func (c *child) wait() (*os.ProcessState, error) {
	err := c.cmd.Wait()
	c.reaped.Store(true)
	closeAll(c.procEntry)
	family.forget(c.cmd.Process.Pid)
	family.endOrphans()
	return c.cmd.ProcessState, err
}
