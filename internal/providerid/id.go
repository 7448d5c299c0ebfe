// Package providerid decides which machine a providerID means.
package providerid

import "strings"

// ID is a providerID with the accidents of its spelling removed.
type ID struct {
	scheme string
	// Name is the last part of the path, which is what names the machine.
	Name string
}

// Parse normalises a providerID. aws:///us-east-1a/i-1, aws:////i-1 and I-1 are the Same.
func Parse(providerID string) ID {
	text := strings.ToLower(strings.TrimSpace(providerID))
	scheme, path, found := strings.Cut(text, "://")
	if !found {
		scheme, path = "", text
	}
	path = strings.TrimRight(path, "/")
	return ID{scheme: scheme, Name: path[strings.LastIndexByte(path, '/')+1:]}
}

// Same reports whether both mean one machine. An id with no scheme fits any scheme.
func (id ID) Same(other ID) bool {
	return id.Name != "" && id.Name == other.Name &&
		(id.scheme == other.scheme || id.scheme == "" || other.scheme == "")
}
