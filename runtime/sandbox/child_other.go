//go:build !linux

package sandbox

import (
	"os"
	"os/exec"
	"syscall"
)

type child struct{ cmd *exec.Cmd }

// Available returns ErrUnavailable: only Linux can confine a child.
func Available() error { return ErrUnavailable }

func startChild(cmd *exec.Cmd, spec Spec, _ Options) (*child, error) {
	if !spec.Unconfined {
		return nil, ErrUnavailable
	}
	cmd.SysProcAttr = ownGroup()
	return &child{cmd}, cmd.Start()
}

func (c *child) wait() (*os.ProcessState, error) {
	err := c.cmd.Wait()
	c.signal(syscall.SIGKILL)
	return c.cmd.ProcessState, err
}

func treeMemory(int) int64 { return 0 }
