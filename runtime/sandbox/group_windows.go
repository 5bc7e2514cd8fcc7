package sandbox

import "syscall"

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// signal kills the child, since Windows has no gentler signal.
func (c *child) signal(syscall.Signal) {
	_ = c.cmd.Process.Kill() // fails only if it is gone
}
