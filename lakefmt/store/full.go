package store

import (
	"errors"
	"fmt"
	"syscall"
)

// IsFull reports whether a write failed because a disk, a quota or a bucket has no room left.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// explainFull says what to do about a full disk, in place of the name of whichever file was being written.
func explainFull(err error) error {
	if !IsFull(err) {
		return err
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return fmt.Errorf("the lake's disk is full (%w); VACUUM and DROP TABLE can still free space", errno)
}
