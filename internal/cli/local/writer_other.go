//go:build !linux

package local

// beingWritten cannot be known here, so only a pause in the writing tells that a file is whole.
func beingWritten(string) bool { return false }
