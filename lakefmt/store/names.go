package store

import (
	"path"
	"strings"
)

const (
	tempPrefix = ".dredge-"
	tempSuffix = ".tmp"
)

// ChecksumOf is the key of the hidden checksum that Hadoop keeps beside a file.
func ChecksumOf(key string) string {
	dir, name := path.Split(key)
	return dir + "." + name + ".crc"
}

// Checksummed returns the name of the file that a Hadoop checksum belongs to.
func Checksummed(name string) (string, bool) {
	name, hidden := strings.CutPrefix(name, ".")
	name, checksum := strings.CutSuffix(name, ".crc")
	return name, hidden && checksum
}

// Hidden reports whether engines skip the entry. They never skip a partition's
// folder, whose column's name may start with an underscore.
func (e Entry) Hidden() bool {
	return strings.HasPrefix(e.Name, ".") || strings.HasPrefix(e.Name, "_") && (!e.IsDir || !strings.Contains(e.Name, "="))
}
