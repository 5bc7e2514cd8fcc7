package local

import (
	"errors"

	"golang.org/x/sys/unix"
)

// beingWritten reports whether any process has the file open for writing, for then the kernel refuses a read lease.
func beingWritten(name string) bool {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }() // gives the lease back
	var disk unix.Statfs_t
	if unix.Fstatfs(fd, &disk) != nil || isRemote(uint32(disk.Type)) {
		return false
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}

// isRemote knows the file systems that refuse a lease for reasons of their own.
func isRemote(magic uint32) bool {
	return magic == unix.NFS_SUPER_MAGIC || magic == unix.CIFS_SUPER_MAGIC || magic == unix.SMB2_SUPER_MAGIC
}
